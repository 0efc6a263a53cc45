#include "pipeline/prepare/zero_copy_trial.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include <sluice/error.hpp>

#include "pipeline/prepare/automatic_schedule.hpp"
#include "pipeline/small_kernels.hpp"

namespace sluice::detail {
namespace {

constexpr std::uint64_t each_way = link_scratch_bytes / 2;
constexpr std::size_t rounds = 5;

double median_rate(std::array<double, rounds> times_ms) {
  std::ranges::sort(times_ms);
  return each_way / times_ms[rounds / 2];
}

// It calls the backend directly, so that a recording of the user's job holds none of this.
LinkRates measure(BackendInterface& backend, DeviceState& on) {
  const Pool::Lease host =
      on.pinned_pool.take(link_scratch_bytes, link_scratch_bytes, default_pinned_budget);
  const Pool::Lease device =
      on.device_pool.take(link_scratch_bytes, link_scratch_bytes, default_device_budget);
  const StreamHandle up = handle_of(on.stream(0, false, "upload"));
  const StreamHandle down = handle_of(on.stream(1, false, "download"));
  std::byte* const from = host->data();
  std::byte* const to = from + each_way;
  const Kernel relay = relay_kernel(to, from, each_way);

  const auto time_ms = [&](const auto& issue) {
    const auto start = std::chrono::steady_clock::now();
    issue();
    backend.synchronize(up);
    backend.synchronize(down);
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  try {
    // This loads the kernel, and takes the new pages out of the cache of the core that cleared
    // them.
    time_ms([&] { backend.launch(up, relay_kernel(from, to, each_way)); });
    std::array<double, rounds> by_engines{};
    std::array<double, rounds> by_kernel{};
    for (std::size_t i = 0; i < rounds; ++i) {
      by_engines[i] = time_ms([&] {
        backend.copy(up, {device->data(), from, each_way});
        backend.copy(down, {to, device->data() + each_way, each_way});
      });
      by_kernel[i] = time_ms([&] { backend.launch(up, relay); });
    }
    return {median_rate(by_engines), median_rate(by_kernel)};
  } catch (const DeviceError&) {
    // The scratch must be idle when it goes back to its pools.
    time_ms([] {});
    throw;
  }
}

}  // namespace

std::optional<LinkRates> link_rates(RuntimeState& runtime) {
  const std::lock_guard lock(runtime.link_mutex);
  if (runtime.link || runtime.backend().kind() == Backend::cpu) return runtime.link;
  try {
    runtime.link = measure(runtime.backend(), runtime.on(0));
  } catch (const OutOfMemory&) {
    return {};
  }
  return runtime.link;
}

}  // namespace sluice::detail
