#pragma once

// One run of a submission. Each function here loads the student's code, so call it in a child.

#include <optional>
#include <string>
#include <vector>

#include <sluice/trace/races.hpp>

#include "grader/exercises.hpp"
#include "watch/sites.hpp"

namespace course {

/// The last operation of an attempt's trace, in which the grader reads the result.
constexpr const char* use_of_result_name = "the use of the result";

struct AttemptOptions {
  std::size_t items = 0;
  /// Unset: the work runs in the order of issue. Only such a run is timed.
  std::optional<std::uint64_t> shuffle{};
  /// Finding the lines of races is slow, so it is not done again once some have been found.
  bool finds_races = true;
};

struct Attempt {
  /// Its sites are lines of the student's file, if it is to be timed or has races.
  sluice::Trace trace{};
  std::vector<sluice::Race> races{};
  /// Empty if the result is right.
  std::string wrong{};
  std::vector<sluice::TracedBuffer> arrays{};
};

/// Throws `InputError` if the library cannot be loaded, or has no `solve`.
Form form_of(const Source& source);

Attempt attempt(const Source& source, Form form, const Exercise& exercise,
                const AttemptOptions& options);

}  // namespace course
