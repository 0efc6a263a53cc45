#pragma once

#include <sluice/model/profile.hpp>
#include <sluice/trace/trace.hpp>

namespace sluice {

/// The trace with the times that the model gives it, marked as simulated; any it had are ignored.
/// Every device is as `profile` says, with a link of its own. The result repeats exactly.
/// Throws `InputError` for a malformed trace or profile.
Trace simulate(Trace trace, const Profile& profile);

/// Returns `trace` with new costs. Each kernel, host task, source and sink costs what the
/// operations of the same name took in `timed`, scaled by the bytes that it touches. Other names
/// keep their declared cost. `timed` should be a synchronous run, where nothing queued. Throws
/// `InputError` if `timed` has no times.
Trace with_measured_costs(Trace trace, const Trace& timed);

}  // namespace sluice
