#pragma once

#include <sluice/measure/diagnosis.hpp>

namespace sluice::detail {

/// Fills in a finding's text and advice.
void put_in_words(Finding& finding, const Operation& culprit);

}  // namespace sluice::detail
