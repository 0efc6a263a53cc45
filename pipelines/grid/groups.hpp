#pragma once

#include <cstdint>
#include <string>

#include <sluice/error.hpp>

namespace sluice::pipelines {

/// How many groups of `size` values there are in an item of `width`, such as pixels in a row.
/// Throws an `InputError` that names the op and its `option` if that is no whole number.
inline std::uint64_t groups_in(std::uint64_t width, std::uint64_t size, const std::string& op,
                               const std::string& option) {
  if (size != 0 && width % size == 0) return width / size;
  throw InputError(op + " has items of " + std::to_string(width) + " values, which its " + option +
                   " of " + std::to_string(size) + " does not divide; check the channel's width");
}

}  // namespace sluice::pipelines
