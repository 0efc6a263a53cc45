#pragma once

// Values as they are typed. Each throws an `InputError` that names `flag`.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::command {

double parse_number(std::string_view flag, std::string_view text);

std::uint64_t parse_count(std::string_view flag, std::string_view text, std::uint64_t least = 1,
                          std::uint64_t most = UINT64_MAX);

/// The most numbers in one flag: axes, devices, or the rows or columns of a sweep.
constexpr std::size_t most_counts = 64;

/// The most bytes in `--size`, and the most values in `--shape`.
constexpr std::uint64_t most_size = std::uint64_t{1} << 48;

/// Separated by commas.
std::vector<std::uint64_t> parse_counts(std::string_view flag, std::string_view text,
                                        std::uint64_t least, std::uint64_t most = UINT64_MAX);

/// As "480,640" or "480x640".
std::vector<std::uint64_t> parse_shape(std::string_view flag, std::string text);

/// More than 0 bytes.
std::uint64_t parse_bytes(std::string_view flag, std::string_view text,
                          std::uint64_t most = UINT64_MAX);

void check_choice(std::string_view flag, std::string_view text,
                  const std::vector<std::string>& choices);

}  // namespace sluice::command
