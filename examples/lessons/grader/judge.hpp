#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "grader/attempt.hpp"

namespace course {

/// What one attempt shows, in words and numbers that can leave its process. Each text is empty if
/// all is well.
struct Judgement {
  std::string wrong{};
  std::size_t races = 0;
  std::string race_report{};

  // Only of an attempt that is timed.
  std::string missing_work{};
  std::vector<std::string> broken_rules{};
  /// Over doing each step in turn, in the model.
  double speedup = 0;
  std::string timeline{};
  /// Why it is no faster.
  std::vector<std::string> findings{};

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Judgement, wrong, races, race_report, missing_work, broken_rules,
                                 speedup, timeline, findings)
};

Judgement judge(Attempt attempt, const Exercise& exercise, const AttemptOptions& options);

}  // namespace course
