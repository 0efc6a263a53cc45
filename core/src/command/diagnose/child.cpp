#include "command/diagnose/child.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include <sluice/error.hpp>

namespace sluice::command {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Child::Child(std::vector<std::string> arguments, const Options& options) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!options.environment.contains({*entry, std::strcspn(*entry, "=")}))
      environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : options.environment) environment.push_back(name + '=' + value);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (options.output) ::posix_spawn_file_actions_adddup2(&actions, *options.output, stream);
  }
  // The command ignores this signal, and a child would inherit that.
  sigset_t restored;
  ::sigemptyset(&restored);
  ::sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &restored);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const int error = ::posix_spawnp(&pid_, arguments.front().c_str(), &actions, &attributes,
                                   pointers_to(arguments).data(), pointers_to(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return;
  throw InputError(
      fmt::format("cannot start {}: {}; name a program as you would in a shell, with ./ if it is "
                  "in this folder",
                  arguments.front(), std::generic_category().message(error)));
}

std::string Child::wait(const std::stop_token& stop) const {
  constexpr std::chrono::milliseconds period(5);
  constexpr int periods_of_grace = 200;
  int status = 0;
  for (int since_stop = 0; ::waitpid(pid_, &status, WNOHANG) == 0;
       since_stop += stop.stop_requested()) {
    if (since_stop == periods_of_grace) ::kill(pid_, SIGTERM);
    std::this_thread::sleep_for(period);
  }
  if (WIFSIGNALED(status))
    return fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                       ::strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("failed with status {}", WEXITSTATUS(status));
}

}  // namespace sluice::command
