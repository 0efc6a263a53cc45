#pragma once

#include <sluice/model/profile.hpp>
#include <sluice/trace/trace.hpp>

namespace sluice::detail {

/// How much more the floors of a trace's runs add up to than the floor of all their work together.
/// It is 0 where all runs wait for the same engine.
double floor_added_by_turns(const Trace& replay, const Profile& profile);

}  // namespace sluice::detail
