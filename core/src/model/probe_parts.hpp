#pragma once

#include <cstdint>

#include <sluice/device/kernel.hpp>
#include <sluice/model/probe.hpp>

namespace sluice::detail {

/// `threads` threads that each do `steps` multiply-adds, rounded down to a multiple of 64. None
/// writes `*never_written`, but the compiler cannot know that.
Kernel arithmetic_kernel(std::uint64_t threads, std::uint32_t steps, float* never_written);

/// Fits a copy's time, as a latency plus its bytes over a rate, to the measurements at two sizes,
/// and sets the link's figures from that.
void fit_link(Profile& profile, const CopyRates& small, const CopyRates& large);

/// Sets `duplex_delay_us` to what such copies take beyond the figures that `fit_link` has set.
void fit_duplex_delay(Profile& profile, const CopyRates& small);

/// The rate of one of two equal transfers that began together, while both ran. If it outlasted the
/// other, its remaining bytes are taken to have moved at `alone_gb_s`.
double shared_rate(double bytes, double own_ms, double other_ms, double alone_gb_s);

}  // namespace sluice::detail
