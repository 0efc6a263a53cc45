#pragma once

#include <cstdint>
#include <optional>

#include "pipeline/runtime_state.hpp"

namespace sluice::detail {

/// What `try_zero_copy` takes from the pinned pool, and from the device pool.
constexpr std::uint64_t link_scratch_bytes = 16_MiB;

/// Times the first device's link with the copy engines and with a kernel's own loads and stores. A
/// profile cannot say which is faster, since that differs between hosts of one kind. It takes a few
/// milliseconds, once for each runtime. Gives nothing on the cpu backend, while one of the
/// runtime's plans is running, or if there is no memory to spare.
std::optional<LinkRates> try_zero_copy(RuntimeState& runtime);

}  // namespace sluice::detail
