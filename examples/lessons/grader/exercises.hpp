#pragma once

#include <cstddef>
#include <vector>

#include "grader/rules.hpp"

namespace course {

/// How a submission is written.
enum class Form {
  /// Against kit/kit.hpp and CUDA's own calls.
  plain_cuda,
  /// Against support/job.hpp and Sluice's classes.
  sluice,
};

/// What the job takes, in passes over its items. Done one after another, these steps are what a
/// speedup is measured against. A solution must also give the GPU at least this much to do.
struct Steps {
  /// Copies by the host.
  double staged = 0;
  double uploads = 1;
  /// Launches of `work`.
  double works = 1;
  /// Launches of any kernel.
  double launches = works;
  /// The time of the calls and latencies, in a job that is so small that they matter.
  double overhead_us = 0;
};

/// The least speedup at one size.
struct Goal {
  double speedup = 1;
  /// 32 MiB.
  std::size_t items = std::size_t{1} << 23;
};

/// What a solution is held to.
struct Exercise {
  int number = 0;
  std::vector<Goal> goals{};
  Steps steps{};
  /// Conditions on how it is solved, where an earlier exercise's answer would otherwise do.
  std::vector<Rule> rules{};
  const char* profile = "h200";
  unsigned gpus = 1;
  /// False where finding out why it is slow is the exercise.
  bool shows_why_slow = true;
};

/// Null if that exercise does not exist in that form.
const Exercise* find_exercise(int number, Form form);

}  // namespace course
