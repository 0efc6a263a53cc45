#include "watch/watch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "support/model.hpp"

namespace course {
namespace {

using Kind = sluice::Operation::Kind;

constexpr char mark_sign = '@';

std::atomic<Watch*> current_watch = nullptr;
thread_local Watch::Call* current_call = nullptr;
/// Set while the watch records an operation of its own, which this is.
thread_local const sluice::Operation* own_operation = nullptr;

}  // namespace

bool lies_in(const std::vector<sluice::TracedBuffer>& arrays, std::uint64_t address) {
  return std::ranges::any_of(arrays, [&](const sluice::TracedBuffer& array) {
    return address - array.address < array.bytes;
  });
}

Watch::Call::Call() : outer_(std::exchange(current_call, this)) {
  Watch* const watch = current_watch;
  if (watch != nullptr) mark_ = outer_ != nullptr ? outer_->mark_ : watch->begin_call();
}

Watch::Call::~Call() { current_call = outer_; }

Watch::Watch(const sluice::Device& device, WatchOptions options)
    : device_(device),
      options_(std::move(options)),
      turns_(options_.patience),
      previous_(::gettid()),
      recording_(device, {.amend = [this](sluice::Operation& operation) { stamp(operation); }}) {
  thread(previous_).has_called = true;
  current_watch = this;
}

Watch::~Watch() { current_watch = nullptr; }

Watch::Thread& Watch::thread(pid_t id) {
  const std::lock_guard lock(mutex_);
  auto& found = threads_[id];
  if (!found) {
    // NOLINTNEXTLINE(modernize-make-unique): an aggregate that cannot move needs its braces.
    found.reset(new Thread{static_cast<std::uint32_t>(threads_.size() - 1),
                           AccessLog([this](const void* data) { return is_watched(data); })});
  }
  return *found;
}

bool Watch::is_watched(const void* data) const {
  const sluice::Memory memory = device_.memory_of(data, 1);
  if (memory == sluice::Memory::device && options_.on_device_access) options_.on_device_access();
  return memory == sluice::Memory::pinned ||
         lies_in(options_.arrays, reinterpret_cast<std::uintptr_t>(data));
}

void Watch::note_access(const void* instruction, sluice::Access access) {
  Watch* const watch = current_watch;
  if (watch == nullptr || access.bytes == 0) return;
  // Code that reports its accesses runs under one watch in the life of its process.
  thread_local AccessLog& log = watch->thread(::gettid()).log;
  log.add(instruction, access);
}

std::string Watch::mark_of(const Stack& stack) {
  return fmt::format("{}{}", mark_sign, marks_.try_emplace(stack, marks_.size()).first->second);
}

std::string Watch::begin_call() {
  const Turns::Turn turn = turns_.take();
  const std::lock_guard lock(mutex_);
  catch_up(turn);
  previous_ = ::gettid();
  thread(previous_).has_called = true;
  return mark_of(Stack::here());
}

// Since the last turn began, only its thread has been free to run. So if another has run too, that
// thread woke or started it, and the other must not be ahead of it in the model. A thread that
// wakes may also have joined those that have ended. And one that only copied some memory, and is
// now asleep or gone, was lending a hand, which the thread that woke it has waited for.
void Watch::catch_up(const Turns::Turn& turn) {
  for (const pid_t id : turn.woken) thread(id);
  Thread& previous = thread(previous_);
  record_accesses(previous, previous.log.take());

  std::vector<const Thread*> helpers;
  for (const auto& [id, other] : threads_) {
    const auto entries = other->log.take();
    if (id == previous_ || (entries.empty() && !turn.woken.contains(id))) continue;
    record_wait(*other, previous);
    for (const auto& [ended_id, ended] : threads_) {
      const bool has_ended = !turn.calling.contains(ended_id) && !turn.asleep.contains(ended_id);
      if (other->has_called && ended->has_called && has_ended && ended_id != previous_ &&
          ended_id != id)
        record_wait(*other, *ended);
    }
    record_accesses(*other, entries);
    if (!turn.calling.contains(id)) helpers.push_back(other.get());
  }
  for (const Thread* helper : helpers) record_wait(previous, *helper);
}

void Watch::record_accesses(const Thread& thread, const std::vector<AccessLog::Entry>& entries) {
  for (const auto& [stack, accesses, bytes] : entries) {
    // A copy touches each of its bytes twice.
    const double ms = host_copy_ms(static_cast<double>(bytes) / 2);
    record(thread,
           {.kind = Kind::host_access,
            .name = host_code_name,
            .cost = {.ms = ms},
            .site = mark_of(stack)},
           accesses);
  }
}

/// The first operation marks how far `awaited` has come. `finish` makes the second wait for it.
void Watch::record_wait(const Thread& waiting, const Thread& awaited) {
  record(awaited, {.kind = Kind::host_access, .call_ms = 0}, {});
  record(waiting, {.kind = Kind::host_wait, .name = thread_wait_name, .call_ms = 0}, {});
}

void Watch::record(const Thread& thread, sluice::Operation operation,
                   const sluice::Accesses& accesses) {
  operation.issuer = thread.number;
  own_operation = &operation;
  sluice::host_access(device_, {}, accesses);
  own_operation = nullptr;
}

void Watch::stamp(sluice::Operation& operation) {
  if (own_operation != nullptr) {
    operation = *own_operation;
    return;
  }
  const Call* const outer = current_call;
  const Call call;
  operation.site = call.mark();
  operation.where = {};
  operation.issuer = thread(::gettid()).number;
  if (outer != nullptr && outer->amend) outer->amend(operation);
}

sluice::Trace Watch::finish() {
  current_watch = nullptr;
  sluice::Trace trace = recording_.finish();
  // Until here an operation's issuer is the number of its thread.
  std::map<std::uint32_t, std::uint32_t> lane_of_thread{{0, 0}};
  for (sluice::OperationId id = 0; id < trace.operations.size(); ++id) {
    sluice::Operation& operation = trace.operations[id];
    const auto [lane, is_new] = lane_of_thread.try_emplace(operation.issuer, trace.lanes.size());
    if (is_new) trace.lanes.push_back({.name = fmt::format("host {}", lane_of_thread.size())});
    operation.issuer = lane->second;
    if (operation.lane == 0) operation.lane = operation.issuer;
    if (operation.name == thread_wait_name) operation.after = {id - 1};
  }
  for (sluice::TracedBuffer& buffer : trace.buffers) {
    const auto array =
        std::ranges::find(options_.arrays, buffer.address, &sluice::TracedBuffer::address);
    if (array != options_.arrays.end()) buffer.name = array->name;
  }
  return trace;
}

void Watch::name_sites(sluice::Trace& trace, const Source& source) const {
  std::vector<Stack> stacks(marks_.size());
  for (const auto& [stack, index] : marks_) stacks[index] = stack;
  const std::vector<std::string> sites = source.sites_of(stacks);
  for (sluice::Operation& operation : trace.operations) {
    if (!operation.site.empty()) operation.site = sites.at(std::stoul(operation.site.substr(1)));
  }
  // With Sluice's classes, the student has named the buffers.
  if (!trace.captured) return;
  for (sluice::TracedBuffer& buffer : trace.buffers) {
    const std::size_t sign = buffer.name.find(mark_sign);
    if (sign == std::string::npos) continue;
    const std::string& site = sites.at(std::stoul(buffer.name.substr(sign + 1)));
    buffer.name = buffer.name.substr(0, sign) + "line " + site.substr(site.rfind(':') + 1);
  }
}

}  // namespace course
