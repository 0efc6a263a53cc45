#include <sluice/model/probe.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <thread>

#include <sluice/device/buffer.hpp>
#include <sluice/device/stream.hpp>
#include <sluice/error.hpp>

#include "graph/cores.hpp"
#include "graph/transfer/host_copy.hpp"
#include "model/costs.hpp"
#include "model/fields.hpp"
#include "model/probe_parts.hpp"

namespace sluice {
namespace {

using namespace detail;
using enum Figure::Origin;
using Work = std::function<void()>;

/// Larger than the caches on either side.
constexpr std::uint64_t area = 128_MiB;
constexpr std::array<std::uint64_t, 6> sizes{64_KiB, 256_KiB, 1_MiB, 4_MiB, 16_MiB, 64_MiB};
/// The first size at which the engine, not the calls, sets the pace.
constexpr std::size_t engine_bound = 2;
constexpr int calls = 32;

double host_ms(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double gb_s(double bytes, double ms) { return bytes / (ms * 1e6); }
Figure latency(double ms) { return {std::max(0.0, ms) / ms_per_us, measured}; }

Work repeated(Work work) {
  return [work = std::move(work)] {
    for (int call = 0; call < calls; ++call) work();
  };
}

/// One way over the link: a stream with its stopwatch and its memory.
struct Direction {
  Direction(const Device& device, bool is_up)
      : up(is_up),
        stream(device, {.name = "probe"}),
        start(device, {.timed = true}),
        stop(device, {.timed = true}),
        near(device, area, {.name = "the probe's buffer"}) {
    pin_ms = host_ms([&] {
      pinned = {device, area, {.memory = Memory::pinned, .name = "the probe's pinned buffer"}};
    });
  }

  void copy(std::byte* host, std::uint64_t offset, std::uint64_t bytes) const {
    std::byte* const there = near.data() + offset;
    stream.copy(up ? Copy{there, host + offset, bytes} : Copy{host + offset, there, bytes});
  }

  double stop_ms() const {
    stop.synchronize();
    return elapsed_ms(start, stop);
  }

  double device_ms(const Work& work) {
    stream.record(start);
    work();
    stream.record(stop);
    return stop_ms();
  }

  /// Behind a long copy all calls are made before the first runs, so that only the device is timed.
  double queued_ms(const Work& work) {
    copy(pinned.data(), 0, area);
    return device_ms(work);
  }

  bool up;
  Stream stream;
  Event start, stop;
  Buffer<std::byte> near, pinned;
  double pin_ms = 0;
};

class Prober {
 public:
  explicit Prober(const Device& device)
      : device_(device), up_(device, true), down_(device, false), pageable_(area, std::byte{1}) {}

  /// Measures everything once.
  Probe round() {
    Probe result;
    for (const auto size : sizes) result.copies.push_back(copy_rates(size));
    fit_link(result.profile, result.copies[engine_bound], result.copies.back());
    time_calls(result.profile);
    time_device(result.profile);

    const std::uint32_t cores = std::min(usable_cores(), 64U);
    for (std::uint32_t threads = 1; threads < 2 * cores; threads *= 2) {
      result.host_copies.push_back(host_copy_rate(std::min(threads, cores)));
    }
    result.profile.pin_ms_per_gib = {(up_.pin_ms + down_.pin_ms) * 1_GiB / (2 * area), measured};
    return result;
  }

 private:
  CopyRates copy_rates(std::uint64_t size) {
    const auto one_way = [&](Direction& way, std::byte* host, std::uint64_t total) {
      return gb_s(static_cast<double>(total), way.device_ms([&] {
        for (std::uint64_t at = 0; at < total; at += size) way.copy(host, at, size);
      }));
    };
    const std::uint64_t total = std::min(area, 128 * size);
    const std::uint64_t slow_total = std::max(size, total / 8);
    CopyRates rates{.bytes = size,
                    .upload = one_way(up_, up_.pinned.data(), total),
                    .download = one_way(down_, down_.pinned.data(), total),
                    .pageable_upload = one_way(up_, pageable_.data(), slow_total),
                    .pageable_download = one_way(down_, pageable_.data(), slow_total)};

    const std::array both{&up_, &down_};
    for (Direction* way : both) way->stream.record(way->start);
    for (std::uint64_t at = 0; at < total; at += size) {
      for (const Direction* way : both) way->copy(way->pinned.data(), at, size);
    }
    for (Direction* way : both) way->stream.record(way->stop);
    const double up_ms = up_.stop_ms(), down_ms = down_.stop_ms();
    rates.duplex_upload = shared_rate(static_cast<double>(total), up_ms, down_ms, rates.upload);
    rates.duplex_download = shared_rate(static_cast<double>(total), down_ms, up_ms, rates.download);
    return rates;
  }

  Kernel arithmetic(std::uint64_t threads, std::uint32_t steps) const {
    return arithmetic_kernel(threads, steps, reinterpret_cast<float*>(up_.near.data()));
  }

  void time_calls(Profile& profile) {
    const Stream& stream = up_.stream;
    const auto each_call = [&](Work work) {
      const double ms = host_ms(repeated(std::move(work)));
      stream.synchronize();
      return latency(ms / calls);
    };
    const Kernel empty = arithmetic(1, 0);
    Event event(device_);
    profile.copy_call_us = each_call([&] { up_.copy(up_.pinned.data(), 0, 256_KiB); });
    profile.launch_call_us = each_call([&] { stream.launch(empty); });
    profile.event_call_us = each_call([&] { stream.record(event); });
    profile.allocation_us = latency(host_ms([&] { Buffer<std::byte>(device_, 16_MiB); }) / 2);
  }

  void time_device(Profile& profile) {
    const Stream& stream = up_.stream;
    const Kernel empty = arithmetic(1, 0);
    const double kernel_ms = up_.queued_ms(repeated([&] { stream.launch(empty); })) / calls;
    profile.kernel_latency_us = latency(kernel_ms);

    constexpr std::uint64_t piece = 256_KiB;
    const double turn_ms = up_.queued_ms(repeated([&] {
      up_.copy(up_.pinned.data(), 0, piece);
      stream.launch(empty);
      stream.copy({down_.pinned.data(), down_.near.data(), piece});
    })) / calls;
    const double copies_ms = 2 * profile.copy_latency_us * ms_per_us +
                             ms_at(piece, profile.upload_gb_s) +
                             ms_at(piece, profile.download_gb_s);
    profile.handoff_us = latency((turn_ms - copies_ms - kernel_ms) / 3);

    const double round_trip_ms = host_ms(repeated([&] {
                                   stream.launch(empty);
                                   stream.synchronize();
                                 })) /
                                 calls;
    profile.wake_us = latency(round_trip_ms - kernel_ms - profile.launch_call_us * ms_per_us);

    constexpr std::uint64_t threads = 1 << 22;
    constexpr std::uint32_t steps = 4096;
    const double busy_ms = up_.queued_ms([&] { stream.launch(arithmetic(threads, steps)); });
    profile.giga_operations_s = {gb_s(threads * steps, busy_ms), measured};
    const double moved_ms = up_.device_ms(repeated([&] { stream.copy(down_.near, up_.near); }));
    profile.memory_gb_s = {gb_s(2 * area * calls, moved_ms), measured};
  }

  HostCopyRate host_copy_rate(std::uint32_t threads) {
    const std::uint64_t share = area / threads / 4_KiB * 4_KiB;
    const double ms = host_ms([&] {
      std::vector<std::jthread> team;
      team.reserve(threads);
      for (std::uint64_t at = 0; team.size() < threads; at += share) {
        // Not the upload's buffer: the link reads lines that a core has written more slowly.
        team.emplace_back([=, this] { stream_copy(&down_.pinned[at], &pageable_[at], share); });
      }
    });
    return {threads, gb_s(static_cast<double>(share * threads), ms)};
  }

  Device device_;
  Direction up_, down_;
  std::vector<std::byte> pageable_;
};

Probe median_of(std::vector<Probe> rounds) {
  Probe result = rounds.front();
  const auto settle = [&](const std::function<double&(Probe&)>& number) {
    std::ranges::sort(rounds, {}, number);
    number(result) = number(rounds[rounds.size() / 2]);
  };
  for (const auto& field : profile_fields) {
    settle([&](Probe& p) -> double& { return (p.profile.*field.figure).value; });
  }
  for (std::size_t row = 0; row < result.copies.size(); ++row) {
    for (const auto rate : {&CopyRates::upload, &CopyRates::download, &CopyRates::duplex_upload,
                            &CopyRates::duplex_download, &CopyRates::pageable_upload,
                            &CopyRates::pageable_download}) {
      settle([&](Probe& p) -> double& { return p.copies[row].*rate; });
    }
  }
  for (std::size_t row = 0; row < result.host_copies.size(); ++row) {
    settle([&](Probe& p) -> double& { return p.host_copies[row].gb_s; });
  }
  return result;
}

Figure hardware_queues() {
  const char* const setting = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  const long count = setting == nullptr ? 0 : std::strtol(setting, nullptr, 10);
  return {count < 1 ? 8 : static_cast<double>(std::min(count, 32L)), data_sheet};
}

}  // namespace

Probe probe(const Device& device) {
  if (device.backend() != Backend::cuda) {
    throw InputError(
        "the cpu backend has no link to measure; probe on a GPU, or use a named profile like h200");
  }
  Prober prober(device);
  // The first round loads the kernel, faults the pages in and wakes the link.
  double spent_ms = host_ms([&] { prober.round(); });
  std::vector<Probe> rounds;
  while (rounds.size() < 3 || spent_ms < 1700) {
    spent_ms += host_ms([&] { rounds.push_back(prober.round()); });
  }

  Probe result = median_of(std::move(rounds));
  Profile& profile = result.profile;
  profile.name = device.properties().name;
  profile.copy_engines = {device.properties().copy_engines < 2 ? 1.0 : 2.0, data_sheet};
  profile.queues = hardware_queues();
  profile.thread_copy_gb_s = {result.host_copies.front().gb_s, measured};
  profile.host_copy_gb_s = {std::ranges::max(result.host_copies, {}, &HostCopyRate::gb_s).gb_s,
                            measured};
  // One device cannot find this limit. Take it to be just what that device and the threads can use.
  profile.host_memory_gb_s = {2 * profile.host_copy_gb_s + profile.upload_gb_s +
                              profile.download_gb_s};
  return result;
}

}  // namespace sluice
