#include <sluice/model/probe.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

#include <sluice/device/buffer.hpp>
#include <sluice/device/stream.hpp>
#include <sluice/error.hpp>
#include <sluice/graph/parallel.hpp>
#include <sluice/model/stopwatch.hpp>

#include "device/context.hpp"
#include "graph/transfer/host_copy.hpp"
#include "graph/transfer/packing/packing.hpp"
#include "graph/transfer/ring.hpp"
#include "model/costs.hpp"
#include "model/fields.hpp"
#include "model/link_timer.hpp"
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
/// The same with both directions busy, which makes each copy take longer. In a larger copy, the
/// drift of the rates would hide the delay.
constexpr std::size_t duplex_engine_bound = 1;
constexpr int calls = 32;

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
    pin_ms = wall_ms([&] {
      pinned = {device, area, {.memory = Memory::pinned, .name = "the probe's pinned buffer"}};
    });
  }

  void copy(std::uint64_t bytes) const {
    const LinkLeg whole = leg(pinned.span(), bytes);
    stream.copy(whole.to.first(bytes), whole.from.first(bytes));
  }

  LinkLeg leg(std::span<std::byte> host, std::uint64_t bytes) const {
    return {&stream, up ? near.span() : host, up ? host : near.span(), bytes};
  }

  double device_ms(const Work& work) {
    stream.record(start);
    work();
    stream.record(stop);
    stop.synchronize();
    return elapsed_ms(start, stop);
  }

  /// Queues `work` behind a long copy. All of its calls are then made before the first of them
  /// runs, so only the device is timed.
  double queued_ms(const Work& work) {
    copy(area);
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
      : device_(device), up_(device, true), down_(device, false), pageable_(area, std::byte{1}) {
    pack_pieces();
  }

  /// Measures everything once.
  Probe round() {
    Probe result;
    for (const auto size : sizes) result.copies.push_back(copy_rates(size));
    fit_link(result.profile, result.copies[engine_bound], result.copies.back());
    fit_duplex_delay(result.profile, result.copies[duplex_engine_bound]);
    time_calls(result.profile);
    time_device(result.profile);
    time_graph(result.profile);
    time_widening(result.profile);

    const std::uint32_t cores = std::min(usable_cores(), 64U);
    for (std::uint32_t threads = 1; threads < 2 * cores; threads *= 2) {
      result.host_copies.push_back(host_copy_rate(std::min(threads, cores)));
    }
    result.profile.pin_ms_per_gib = {(up_.pin_ms + down_.pin_ms) * 1_GiB / (2 * area), measured};
    return result;
  }

 private:
  static constexpr std::uint64_t packed_pieces = 16;
  static constexpr std::uint32_t packed_word = sizeof(std::uint32_t);

  CopyRates copy_rates(std::uint64_t size) {
    const auto one_way = [&](const Direction& way, std::span<std::byte> host, std::uint64_t total) {
      return gb_s(static_cast<double>(total), time_link({way.leg(host, total)}, size).front());
    };
    const std::uint64_t total = std::min(area, 128 * size);
    const std::uint64_t slow_total = std::max(size, total / 8);
    CopyRates rates{.bytes = size,
                    .upload = one_way(up_, up_.pinned.span(), total),
                    .download = one_way(down_, down_.pinned.span(), total),
                    .pageable_upload = one_way(up_, pageable_, slow_total),
                    .pageable_download = one_way(down_, pageable_, slow_total)};

    const auto both_ms =
        time_link({up_.leg(up_.pinned.span(), total), down_.leg(down_.pinned.span(), total)}, size);
    const double up_ms = both_ms[0], down_ms = both_ms[1];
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
      const double ms = wall_ms(repeated(std::move(work)));
      stream.synchronize();
      return latency(ms / calls);
    };
    const Kernel empty = arithmetic(1, 0);
    Event event(device_);
    profile.copy_call_us = each_call([&] { up_.copy(256_KiB); });
    profile.launch_call_us = each_call([&] { stream.launch(empty); });
    profile.event_call_us = each_call([&] { stream.record(event); });
    profile.allocation_us = latency(wall_ms([&] { Buffer<std::byte>(device_, 16_MiB); }) / 2);
  }

  void time_device(Profile& profile) {
    const Stream& stream = up_.stream;
    const Kernel empty = arithmetic(1, 0);
    const double kernel_ms = up_.queued_ms(repeated([&] { stream.launch(empty); })) / calls;
    profile.kernel_latency_us = latency(kernel_ms);

    constexpr std::uint64_t piece = 256_KiB;
    const double turn_ms = up_.queued_ms(repeated([&] {
      up_.copy(piece);
      stream.launch(empty);
      stream.copy({down_.pinned.data(), down_.near.data(), piece});
    })) / calls;
    const double copies_ms = 2 * profile.copy_latency_us * ms_per_us +
                             ms_at(piece, profile.upload_gb_s) +
                             ms_at(piece, profile.download_gb_s);
    profile.handoff_us = latency((turn_ms - copies_ms - kernel_ms) / 3);

    const double round_trip_ms = wall_ms(repeated([&] {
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

  /// A graph in the shape of a plan's: chunks of an upload, a kernel and a download, in four slots.
  /// They are so small that only their number counts.
  void time_graph(Profile& profile) {
    constexpr std::size_t steps = 3, slots = 4, count = 48 * steps;
    if (!graph_) {
      constexpr std::uint64_t piece = 16_KiB;
      std::vector<CudaGraph::Node> nodes;
      for (std::size_t i = 0; i < count; i += steps) {
        std::byte* const near = &up_.near[i * piece];
        nodes.push_back({.work = Copy{near, &up_.pinned[i * piece], piece}});
        if (i >= slots * steps) nodes.back().after = {i - (slots - 1) * steps - 1};
        nodes.push_back({.work = arithmetic(1, 0), .own = true, .after = {i}});
        nodes.push_back({.work = Copy{&down_.pinned[i * piece], near, piece}, .after = {i + 1}});
      }
      graph_ = device_.context().backend().make_cuda_graph(device_.index(), nodes);
    }
    // Only the call is timed: the model itself adds the work that is left when it returns.
    std::array<double, 9> launch_ms{};
    for (double& ms : launch_ms) {
      ms = wall_ms([&] { graph_->launch(handle_of(up_.stream)); });
      up_.stream.synchronize();
    }
    std::ranges::sort(launch_ms);
    profile.graph_node_us = latency(launch_ms[launch_ms.size() / 2] / count);
  }

  std::byte* room_of(std::uint64_t piece) const {
    return &up_.pinned[piece * packing::room_for(largest_piece)];
  }

  /// Once is enough, since nothing else writes to the upload's buffer.
  void pack_pieces() const {
    std::vector<std::uint32_t> values(largest_piece / packed_word);
    std::ranges::generate(values, [next = 0U]() mutable { return next++ % 256; });
    const auto bytes = std::as_bytes(std::span(values));
    for (std::uint64_t i = 0; i < packed_pieces; ++i)
      packing::pack(room_of(i), bytes, packed_word, packing::Method::streaming);
  }

  /// Pieces of the ring's size on one stream, each with the event that frees its room.
  void time_widening(Profile& profile) {
    Event freed(device_);
    const double each_ms = up_.queued_ms([&] {
      for (std::uint64_t i = 0; i < packed_pieces; ++i) {
        const auto to = up_.near.span(i * largest_piece, largest_piece);
        up_.stream.launch(packing::widen_kernel(to, room_of(i), packed_word));
        up_.stream.record(freed);
      }
    }) / packed_pieces;
    const auto sent =
        static_cast<double>(packing::total_size(packing::written(room_of(0), largest_piece)));
    profile.widen_delay_us =
        latency(each_ms - ms_at(sent, profile.upload_gb_s) - profile.copy_latency_us * ms_per_us);
  }

  HostCopyRate host_copy_rate(std::uint32_t threads) {
    const std::uint64_t share = area / threads / 4_KiB * 4_KiB;
    const double ms = wall_ms([&] {
      parallel_ranges(share * threads, share, [&](std::uint64_t first, std::uint64_t end) {
        // Copy into the download's buffer. In the upload's, this would spoil the next measurement:
        // the link is slower to read cache lines that a core has written.
        stream_copy(&down_.pinned[first], &pageable_[first], end - first);
      });
    });
    return {threads, gb_s(static_cast<double>(share * threads), ms)};
  }

  Device device_;
  Direction up_, down_;
  std::vector<std::byte> pageable_;
  std::unique_ptr<CudaGraph> graph_;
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
  double spent_ms = wall_ms([&] { prober.round(); });
  std::vector<Probe> rounds;
  while (rounds.size() < 3 || spent_ms < 1700) {
    spent_ms += wall_ms([&] { rounds.push_back(prober.round()); });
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
