#pragma once

#include <stop_token>

namespace sluice {

/// Within a `Reader`'s `read`, a `Writer`'s `write` or a host task: stops when that run fails or is
/// cancelled. Whatever blocks there must watch it. Elsewhere it never stops.
std::stop_token task_stop_token();

}  // namespace sluice
