#pragma once

#include <stop_token>

namespace sluice {

/// A token that stops when the current run fails or is cancelled. Ask for it within a host task, a
/// kernel's `on_cpu` body or a program's reference, or within a call that a run makes to a
/// `Source`, `Sink`, `Reader` or `Writer`. Code that blocks there must watch the token.
std::stop_token task_stop_token();

}  // namespace sluice
