#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace course {

/// The calls that a thread is inside, innermost first. It is plain data, so a process that is about
/// to die can leave one for its parent.
struct Stack {
  std::array<void*, 48> frames{};

  static Stack here();

  auto operator<=>(const Stack&) const = default;
};

/// A student's file, and the shared library that was made of it.
struct Source {
  /// As the compiler was given it.
  std::string file{};
  std::string library{};
  /// Where that library was loaded, in the process that the stacks are from.
  std::uintptr_t base = 0;

  /// For each stack, its innermost line in the file, as "ada.cu:14". So a call that is made inside
  /// a header counts for the line that led there. Empty for a stack that does not pass through the
  /// file.
  std::vector<std::string> sites_of(const std::vector<Stack>& stacks) const;
};

}  // namespace course
