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

/// Separated by commas, or by "x" as in "480x640".
std::vector<std::uint64_t> parse_counts(std::string_view flag, std::string_view text,
                                        std::uint64_t least, std::uint64_t most = UINT64_MAX);

/// More than 0 bytes.
std::uint64_t parse_bytes(std::string_view flag, std::string_view text);

void check_choice(std::string_view flag, std::string_view text,
                  const std::vector<std::string>& choices);

}  // namespace sluice::command
