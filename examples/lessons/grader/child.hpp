#pragma once

#include <functional>
#include <optional>
#include <string>

#include "watch/sites.hpp"

namespace course {

/// What became of a student's code in a process of its own.
struct ChildOutcome {
  /// What the body returned. Unset if the process ended first.
  std::optional<std::string> result{};
  /// How it ended then: "ada.cu:14: it called exit".
  std::string ending{};
  /// That ending was an exception.
  bool threw = false;
  /// The first call to CUDA that failed, with its line. Empty if none did.
  std::string failed_call{};
};

/// Runs `body` in a child process, so that each run starts afresh and a crash is only a finding.
/// What a `quiet` child prints is dropped. Otherwise it goes to standard error.
ChildOutcome in_child(const Source& source, bool quiet, const std::function<std::string()>& body);

// For the body. What these note reaches the parent however the process ends.

void note_library_base(std::uintptr_t base);
void note_failed_call(const std::string& call, const std::string& problem);
[[noreturn]] void crash(const char* reason);

}  // namespace course
