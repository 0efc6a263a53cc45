#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/pipeline/array.hpp>

namespace sluice::io {

/// The file begins like a format, but has no header of it. It may be raw data.
class BadHeader : public InputError {
 public:
  using InputError::InputError;
};

/// Throws "FILE: CAUSE".
template <class E = InputError, class... Args>
[[noreturn]] void refuse(std::string_view file, fmt::format_string<Args...> cause, Args&&... args) {
  throw E(fmt::format("{}: {}", file, fmt::format(cause, std::forward<Args>(args)...)));
}

/// The start of some text from a file, in quotes and safe for one line of a terminal.
std::string excerpt(std::string_view text);

/// Throws unless the `held` bytes of `file` reach the `least` that `array` takes in its format.
void require_bytes(std::string_view file, const Array& array, std::uint64_t least,
                   std::uint64_t held);

/// For a `kind` of file whose decoder needs `bytes` at once, which it could not get.
[[noreturn]] void refuse_memory(std::string_view file, std::string_view kind, std::uint64_t bytes);

[[noreturn]] void refuse_palette_index(std::string_view file, std::string_view format,
                                       std::uint64_t row, std::uint64_t index,
                                       std::uint64_t entries);

/// The note for a file that goes on at `place`, such as "line 5", after all of its `array`.
std::string surplus_note(std::string_view file, const Array& array, std::string_view place);

/// `array.bytes()`, with the name of the file in the error where that overflows.
std::uint64_t bytes_of(std::string_view file, const Array& array);

}  // namespace sluice::io
