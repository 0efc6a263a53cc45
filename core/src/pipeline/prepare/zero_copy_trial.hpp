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
///
/// The engines fall behind on hosts whose link is slow with both directions busy. So short a trial
/// underrates the kernel a little, and close calls therefore go to the engines. Nothing in between
/// is worth timing: zero copy in one direction alone is slower than either, and sharing a job
/// between the two ways, or a second upload stream, gains nothing.
std::optional<LinkRates> try_zero_copy(RuntimeState& runtime);

}  // namespace sluice::detail
