#pragma once

#include <iosfwd>
#include <vector>

#include <sluice/trace/races.hpp>

namespace sluice {

/// Like a compiler's error: both operations with file and line, the bytes, and the missing wait.
std::ostream& operator<<(std::ostream& out, const Race& race);

/// The first race of each pair of source lines, with how many more there are; or "no races".
std::ostream& operator<<(std::ostream& out, const std::vector<Race>& races);

}  // namespace sluice
