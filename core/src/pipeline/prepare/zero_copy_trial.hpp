#pragma once

#include <cstdint>
#include <optional>

#include "graph/runtime_state.hpp"

namespace sluice::detail {

/// What `link_rates` takes from the pinned pool, and from the device pool.
constexpr std::uint64_t link_scratch_bytes = 16_MiB;

/// Times the first device's link on scratch buffers, which takes a few milliseconds, once for each
/// runtime. Gives nothing on the cpu backend, or if there is no memory to spare.
std::optional<LinkRates> link_rates(RuntimeState& runtime);

}  // namespace sluice::detail
