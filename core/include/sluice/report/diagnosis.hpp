#pragma once

#include <iosfwd>

#include <sluice/measure/diagnosis.hpp>

namespace sluice {

/// Its cause and cost, what happens, and the change to make with its predicted gain.
std::ostream& operator<<(std::ostream& out, const Finding& finding);

/// The distance to the floor, how busy each engine was, and the findings.
std::ostream& operator<<(std::ostream& out, const Diagnosis& diagnosis);

}  // namespace sluice
