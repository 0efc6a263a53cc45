#pragma once

#include <functional>

namespace sluice {

/// How long a call takes, by the host's clock.
double wall_ms(const std::function<void()>& call);

}  // namespace sluice
