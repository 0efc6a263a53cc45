#pragma once

#include <sluice/model/profile.hpp>
#include <sluice/trace/trace.hpp>

namespace sluice::detail {

/// `profile`, with each rate and latency that a captured trace shows replaced by what it shows.
Profile fitted_profile(const Trace& captured, Profile profile);

}  // namespace sluice::detail
