#pragma once

// Each starter and solution defines `solve`. To compile them in few files, the tests include each
// in a namespace of its own, after the headers that it needs.

#include <map>

#include "grader/grade.hpp"

namespace course::test {

/// By the exercise's number.
using Solutions = std::map<int, Solution>;

Solutions starters();
Solutions solutions();
/// The solutions, with a device-wide wait after every call.
Solutions waiting_solutions();

}  // namespace course::test
