#pragma once

#include <nlohmann/json.hpp>

#include "watch/sites.hpp"

namespace course {

/// Runs a compiled submission in many orders, and returns its grade: the fields that
/// docs/lessons/teaching.md lists from `checks` on, and the `timeline` as text. Whatever the
/// student's code does is a failed check at worst. Throws `InputError` for an exercise that the
/// tables lack.
nlohmann::ordered_json grade(int exercise, const Source& source);

}  // namespace course
