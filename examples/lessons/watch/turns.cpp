#include "watch/turns.hpp"

#include <sys/single_threaded.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

namespace course {
namespace {

/// As `ps` shows it: R for running, S for asleep, and Z or X once it has ended.
char state_of_thread(const std::filesystem::path& folder) {
  std::string line;
  std::getline(std::ifstream(folder / "stat"), line);
  const std::size_t end_of_name = line.rfind(") ");
  return end_of_name == std::string::npos ? 'X' : line[end_of_name + 2];
}

}  // namespace

Turns::Turns(std::chrono::milliseconds patience)
    : patience_(patience), awake_{::gettid()}, last_(::gettid()) {}

Turns::Turn Turns::take() {
  if (__libc_single_threaded != 0) return {.calling = {last_}};
  const pid_t self = ::gettid();
  ++arriving_;
  std::unique_lock lock(mutex_);
  --arriving_;
  if (waiting_.empty()) since_ = Clock::now();
  waiting_.insert(self);
  spinning_.erase(self);
  if (!given_) give_next_turn();
  while (!given_ || last_ != self) {
    // Nothing tells us that a thread has gone to sleep, so one of those that wait keeps looking.
    if (given_ || self != *waiting_.begin()) {
      changed_.wait(lock);
    } else {
      changed_.wait_for(lock, std::chrono::microseconds(200));
      if (!given_) give_next_turn();
    }
  }
  waiting_.erase(self);
  changed_.notify_all();
  return *std::exchange(given_, std::nullopt);
}

std::optional<std::set<pid_t>> Turns::sleepers() {
  const bool overdue = Clock::now() - since_ > patience_;
  std::set<pid_t> asleep;
  for (const auto& folder : std::filesystem::directory_iterator("/proc/self/task")) {
    const pid_t thread = std::stoi(folder.path().filename());
    if (waiting_.contains(thread) || spinning_.contains(thread)) continue;
    const char state = state_of_thread(folder);
    if (state == 'S') {
      asleep.insert(thread);
    } else if (overdue) {
      spinning_.insert(thread);
    } else {
      return {};
    }
  }
  return asleep;
}

void Turns::give_next_turn() {
  // Twice, since a thread may wake another and fall asleep while we read first one and then the
  // other.
  const auto asleep = sleepers();
  if (!asleep || asleep != sleepers() || arriving_ > 0) return;
  Turn turn{.calling = waiting_, .asleep = *asleep};
  for (const pid_t thread : turn.asleep) awake_.erase(thread);
  for (const pid_t thread : waiting_) {
    if (awake_.insert(thread).second) turn.woken.insert(thread);
  }
  const auto next = waiting_.upper_bound(last_);
  last_ = next != waiting_.end() ? *next : *waiting_.begin();
  since_ = Clock::now();
  given_ = std::move(turn);
  changed_.notify_all();
}

}  // namespace course
