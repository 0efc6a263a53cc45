#pragma once

// What the lessons and the grader share: the modelled GPU, and the right answers.

#include <string>

#include <sluice/model/profile.hpp>
#include <sluice/trace/trace.hpp>

#include "support/job.hpp"

namespace course {

/// The name of `Job::host_copy` in a trace.
constexpr const char* host_copy_name = "memcpy";

/// The GPU of all simulated times, unless a lesson or exercise names another.
inline sluice::Profile modelled_gpu() { return sluice::Profile::named("h200"); }

/// The operations that take the modelled GPU as long as uploading one item.
double modelled_rounds();

/// How long one thread of the modelled host takes to copy so many bytes.
double host_copy_ms(double bytes);

/// `sluice::simulate`, with each `Job::host_copy` at the rate of one thread.
sluice::Trace simulated(sluice::Trace trace, const sluice::Profile& profile = modelled_gpu());

/// What is wrong with a job's result; empty if nothing is.
using Verify = std::string (*)(const Job&);

/// Expects `h_out[i] == work(h_in[i])`.
std::string verify_work(const Job& job);
/// Expects the sum of each `work` and its two neighbours, clamped at the job's ends, and `total`.
std::string verify_smoothed(const Job& job);

}  // namespace course
