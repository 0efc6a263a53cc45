#pragma once

#include <sluice/trace/trace.hpp>

namespace sluice::detail {

/// Throws `InputError` unless each operation is on one of the lanes, and after earlier ones only.
void check_well_formed(const Trace& trace);

}  // namespace sluice::detail
