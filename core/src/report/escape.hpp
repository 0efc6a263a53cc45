// Names come from users and their files. Each function here makes any bytes safe for one format.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sluice::report {

/// One line of valid UTF-8 that cannot steer a terminal. A control character is spelt out, as `\n`
/// or `\u001b`, and a byte that is not UTF-8 becomes U+FFFD.
std::string printable(std::string_view text);

/// The columns that `printable` text takes in a terminal.
std::size_t width_of(std::string_view text);

/// `printable`, and cut to `width` columns, ending in "..", where it is wider.
std::string shortened(std::string_view text, std::size_t width);

/// `printable`, for the content or a quoted attribute of an HTML or SVG element.
std::string markup(std::string_view text);

/// `printable`, for the inside of a quoted DOT label.
std::string dot_text(std::string_view text);

/// A JSON string with its quotes, which may also stand inside an HTML script element.
std::string json_string(std::string_view text);

/// A `printable` CSV field, quoted where it must be. Text that a spreadsheet would run as a formula
/// gets a leading apostrophe, so write numbers without this.
std::string csv_field(std::string_view text);

}  // namespace sluice::report
