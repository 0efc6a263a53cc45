// The words for a diagnosis, which the terminal and the page share.
#pragma once

#include <string>
#include <vector>

#include <sluice/measure/diagnosis.hpp>
#include <sluice/report/page.hpp>

namespace sluice::report {

/// What its cure gains once its set-up is paid.
double net_gain_ms(const Finding& finding);

/// The finding with the largest net gain. Null if no cure pays.
const Finding* best_cure(const Diagnosis& diagnosis);

/// Whether the run has no finding, and is too close to its floor for smaller causes to matter.
bool is_near_floor(const Diagnosis& diagnosis);

/// What to change, or that nothing needs to be, in one sentence that suits any program.
std::string verdict_of(const Diagnosis& diagnosis);

/// Lines on the distance to the floor, how busy each engine was, and what limits any cure.
std::vector<std::string> summary_of(const Diagnosis& diagnosis);

Page::Finding words_of(const Finding& finding);
std::vector<Page::Finding> findings_of(const Diagnosis& diagnosis);

}  // namespace sluice::report
