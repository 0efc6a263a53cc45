#pragma once

#include "support/model.hpp"

namespace course {

/// What a solution is held to.
struct Exercise {
  int number = 0;
  /// The least speedup over doing each step in turn.
  double speedup = 1;
  const char* profile = "h200";
  JobOptions job{};
  Verify verify = verify_work;
  /// A condition on how it is solved, where an earlier exercise's answer would otherwise do.
  const char* rule = nullptr;
  bool (*keeps_rule)(const sluice::Trace&) = nullptr;
};

/// Throws `InputError` if there is none.
const Exercise& find_exercise(int number);

}  // namespace course
