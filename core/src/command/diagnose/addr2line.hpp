#pragma once

#include "capture/assemble.hpp"

namespace sluice::command {

/// A `capture::Symbolizer` that asks binutils. Throws `InputError` if there is no addr2line.
std::map<std::uint64_t, std::vector<capture::Frame>> addr2line(
    const std::string& file, const std::set<std::uint64_t>& offsets);

}  // namespace sluice::command
