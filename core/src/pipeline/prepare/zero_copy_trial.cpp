#include "pipeline/prepare/zero_copy_trial.hpp"

#include <algorithm>
#include <array>

#include <sluice/error.hpp>
#include <sluice/model/stopwatch.hpp>

#include "model/link_timer.hpp"
#include "pipeline/prepare/automatic_schedule.hpp"
#include "pipeline/small_kernels.hpp"

namespace sluice::detail {
namespace {

constexpr std::uint64_t each_way = link_scratch_bytes / 2;
constexpr std::size_t trial_rounds = 5;

double median_rate(std::array<double, trial_rounds> times_ms) {
  std::ranges::sort(times_ms);
  return each_way / times_ms[trial_rounds / 2];
}

// The kernel is launched through the backend, so that a recording of the user's job holds none of
// this.
LinkRates time_both_ways(BackendInterface& backend, DeviceState& on) {
  const Pool::Lease host =
      on.pinned_pool.take(link_scratch_bytes, link_scratch_bytes, default_pinned_budget);
  const Pool::Lease device =
      on.device_pool.take(link_scratch_bytes, link_scratch_bytes, default_device_budget);
  // Not the streams that plans share, where the trial would queue behind their work or hold it up.
  const Stream up(on.device, {.name = "trial upload"});
  const Stream down(on.device, {.name = "trial download"});
  const auto from = host->span(0, each_way);
  const auto to = host->span(each_way, each_way);
  const std::vector<LinkLeg> legs{{&up, device->span(0, each_way), from, each_way},
                                  {&down, to, device->span(each_way, each_way), each_way}};
  const auto kernel_ms = [&](const Kernel& relay) {
    return wall_ms([&] {
      backend.launch(handle_of(up), relay);
      backend.synchronize(handle_of(up));
    });
  };

  try {
    // This loads the kernel, and takes the new pages out of the cache of the core that cleared
    // them.
    kernel_ms(relay_kernel(from.data(), to.data(), each_way));
    std::array<double, trial_rounds> by_engines{};
    std::array<double, trial_rounds> by_kernel{};
    for (std::size_t i = 0; i < trial_rounds; ++i) {
      by_engines[i] = std::ranges::max(time_link(legs, each_way));
      by_kernel[i] = kernel_ms(relay_kernel(to.data(), from.data(), each_way));
    }
    return {median_rate(by_engines), median_rate(by_kernel)};
  } catch (const DeviceError&) {
    // The scratch must be idle when it goes back to its pools.
    for (const LinkLeg& leg : legs) backend.synchronize(handle_of(*leg.stream));
    throw;
  }
}

}  // namespace

std::optional<LinkRates> try_zero_copy(RuntimeState& runtime) {
  const std::lock_guard lock(runtime.link_mutex);
  if (runtime.link || runtime.backend().kind() == Backend::cpu) return runtime.link;
  // The rates are kept for good, so they count only if no run shared the link at any moment.
  const std::uint64_t runs_before = runtime.runs_ended;
  if (runtime.runs_begun != runs_before) return {};
  try {
    const LinkRates rates = time_both_ways(runtime.backend(), runtime.on(0));
    if (runtime.runs_begun == runs_before) runtime.link = rates;
  } catch (const OutOfMemory&) {
    return {};
  }
  return runtime.link;
}

}  // namespace sluice::detail
