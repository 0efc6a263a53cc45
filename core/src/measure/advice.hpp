#pragma once

#include <sluice/measure/diagnosis.hpp>

namespace sluice::detail {

/// Fills in a finding's text and advice. `factor` is by how much the chunks' size should change.
void put_in_words(Finding& finding, const Operation& culprit, double factor);

}  // namespace sluice::detail
