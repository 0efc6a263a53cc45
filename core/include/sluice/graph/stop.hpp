#pragma once

#include <stop_token>

namespace sluice {

/// Within a host task, or a call that a run makes to a `Source`, a `Sink` or what they open: stops
/// when that run fails or is cancelled. Whatever blocks there must watch it.
std::stop_token task_stop_token();

}  // namespace sluice
