#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include <sluice/measure/diagnosis.hpp>
#include <sluice/trace/races.hpp>

#include "support/job.hpp"

namespace course {

struct Check {
  /// "result", "races", "work", "rule" or "overlap".
  std::string name{};
  bool passed = false;
  std::string detail{};
};

struct Grade {
  int exercise = 0;
  std::vector<Check> checks{};
  std::vector<sluice::Race> races{};
  /// The full-sized run, simulated; without times if the solution threw.
  sluice::Trace trace{};
  /// Over doing each step in turn, in the model.
  double speedup = 0;
  double needed = 0;
  /// Why there was too little overlap, if so.
  std::vector<sluice::Finding> findings{};

  bool passed() const;
};

using Solution = void (*)(Job&);

/// Runs a solution on the cpu backend; the grade repeats exactly. What the solution throws is a
/// failed check. Throws `InputError` if there is no such exercise.
Grade grade(int exercise, Solution solution);

std::ostream& operator<<(std::ostream& out, const Grade& grade);

}  // namespace course
