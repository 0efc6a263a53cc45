#include "report/escape.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace sluice::report {
namespace {

struct Character {
  char32_t code;
  std::string_view bytes;
};

/// Takes the first character off `text`, or one byte if it starts none.
Character take(std::string_view& text) {
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const auto first_byte = static_cast<unsigned char>(text.front());
  const auto ones = static_cast<std::size_t>(std::countl_one(first_byte));
  const std::size_t length = ones == 0 ? 1 : ones;
  bool valid = ones != 1 && ones <= 4 && length <= text.size();
  char32_t code = first_byte & (0x7fU >> ones);
  for (std::size_t i = 1; valid && i < length; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    valid = (byte & 0xc0U) == 0x80;
    code = code << 6 | (byte & 0x3fU);
  }
  valid = valid && code >= least[ones] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  const auto character =
      valid ? Character{code, text.substr(0, length)} : Character{0xfffd, "\ufffd"};
  text.remove_prefix(valid ? length : 1);
  return character;
}

/// Besides the control characters, this counts any character that breaks a line, reverses the text
/// after it, or is barred from XML.
bool is_control(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

std::string spelt(char32_t c) {
  if (c == '\n') return "\\n";
  if (c == '\t') return "\\t";
  return fmt::format("\\u{:04x}", static_cast<unsigned>(c));
}

/// Valid UTF-8 in which each character that `replacement` returns text for is replaced by it.
template <class Replacement>
std::string replaced(std::string_view text, Replacement replacement) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = take(text);
    const std::string other = replacement(code);
    result += other.empty() ? bytes : other;
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  return replaced(text, [](char32_t c) { return is_control(c) ? spelt(c) : ""; });
}

std::size_t width_of(std::string_view text) {
  // fmt knows a text's display width, but shows it only by how much it pads. So pad the text to its
  // size in bytes, which is never less than its width, and subtract the padding.
  return text.size() - (fmt::formatted_size("{:<{}}", text, text.size()) - text.size());
}

std::string shortened(std::string_view text, std::size_t width) {
  std::string whole = printable(text);
  if (width_of(whole) <= width) return whole;
  std::string start;
  for (std::string_view rest = whole;;) {
    const auto next = take(rest).bytes;
    if (width_of(start) + width_of(next) + 2 > width) return start + "..";
    start += next;
  }
}

std::string markup(std::string_view text) {
  return replaced(printable(text), [](char32_t c) {
    const bool special = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    return special ? fmt::format("&#{};", static_cast<unsigned>(c)) : "";
  });
}

std::string dot_text(std::string_view text) {
  return replaced(printable(text), [](char32_t c) {
    // Graphviz expands entities even in a plain label.
    return c == '"' ? "\\\"" : c == '\\' ? "\\\\" : c == '&' ? "&amp;" : "";
  });
}

std::string json_string(std::string_view text) {
  const auto escaped = [](char32_t c) {
    return is_control(c) || c == '"' || c == '\\' || c == '<' ? spelt(c) : "";
  };
  return '"' + replaced(text, escaped) + '"';
}

std::string csv_field(std::string_view text) {
  std::string field = printable(text);
  const auto first = field.find_first_not_of(' ');
  if (first != std::string::npos && field.find_first_of("=+-@") == first) field = '\'' + field;
  // Some locales split fields at a semicolon.
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  return '"' + replaced(field, [](char32_t c) { return c == '"' ? "\"\"" : ""; }) + '"';
}

}  // namespace sluice::report
