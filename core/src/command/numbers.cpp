#include "command/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include <sluice/command/command.hpp>
#include <sluice/error.hpp>

namespace sluice::command {
namespace {

template <class T>
std::optional<T> parse_all(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

[[noreturn]] void refuse(std::string_view flag, std::string_view text, std::string_view wanted) {
  throw InputError(fmt::format("{} is \"{}\"; make it {}", flag, text, wanted));
}

}  // namespace

double parse_number(std::string_view flag, std::string_view text) {
  const auto value = parse_all<double>(text);
  if (!value || !std::isfinite(*value)) refuse(flag, text, "a finite number, such as -2.5");
  return *value;
}

std::uint64_t parse_count(std::string_view flag, std::string_view text, std::uint64_t least,
                          std::uint64_t most) {
  const auto value = parse_all<std::uint64_t>(text);
  if (value && *value >= least && *value <= most) return *value;
  refuse(flag, text,
         most == UINT64_MAX ? fmt::format("a whole number of at least {}", least)
                            : fmt::format("a whole number from {} to {}", least, most));
}

std::vector<std::uint64_t> parse_counts(std::string_view flag, std::string_view text,
                                        std::uint64_t least, std::uint64_t most) {
  std::vector<std::uint64_t> counts;
  for (;;) {
    if (counts.size() == most_counts)
      throw InputError(fmt::format("{} has more than {} numbers; give fewer", flag, most_counts));
    const std::size_t end = text.find(',');
    counts.push_back(
        parse_count(fmt::format("a part of {}", flag), text.substr(0, end), least, most));
    if (end == std::string_view::npos) return counts;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::uint64_t> parse_shape(std::string_view flag, std::string text) {
  std::ranges::replace(text, 'x', ',');
  auto shape = parse_counts(flag, text, 0, most_size);
  // An axis of length 0 makes the array empty, but an item or an output can still be as large as
  // the other axes multiplied. So it counts as 1 here.
  std::uint64_t room = most_size;
  for (const std::uint64_t length : shape) room /= std::max<std::uint64_t>(length, 1);
  if (room == 0) refuse(flag, text, "smaller: its lengths multiply to more than 2^48");
  return shape;
}

std::uint64_t parse_bytes(std::string_view flag, std::string_view text, std::uint64_t most) {
  std::uint64_t bytes = 0;
  try {
    bytes = parse_size(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag, error.what()));
  }
  if (bytes == 0) refuse(flag, text, "more than 0 bytes, such as 256MiB");
  if (bytes > most) refuse(flag, text, "at most " + format_size(most));
  return bytes;
}

void check_choice(std::string_view flag, std::string_view text,
                  const std::vector<std::string>& choices) {
  if (std::ranges::count(choices, text) == 0)
    refuse(flag, text, fmt::format("one of {}", fmt::join(choices, ", ")));
}

const std::string& Call::text(const std::string& option) const {
  const auto found = options.find(option);
  if (found == options.end())
    throw InputError(fmt::format("there is no option --{}; add it to the entry's options", option));
  return found->second;
}

double Call::number(const std::string& option) const {
  return parse_number("--" + option, text(option));
}

std::uint64_t Call::count(const std::string& option, std::uint64_t least,
                          std::uint64_t most) const {
  return parse_count("--" + option, text(option), least, most);
}

}  // namespace sluice::command
