#include "pipeline/prepare/automatic_schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include <sluice/error.hpp>

#include "pipeline/analyse/item_costs.hpp"
#include "pipeline/analyse/places.hpp"
#include "pipeline/prepare/budget.hpp"
#include "pipeline/prepare/kept_shares.hpp"
#include "pipeline/prepare/reasons.hpp"
#include "pipeline/prepare/zero_copy_trial.hpp"

namespace sluice::detail {
namespace {

// These were read off sweeps on an H100 and an H200; `bench_speed pinned pageable` checks them.

/// For a job with fewer bytes in ordinary memory, waking the workers costs more than the driver's
/// own slow staging.
constexpr double least_staged_bytes = 2_MiB;
/// For a job that moves up to this many bytes, a kernel's own loads and stores beat the copy
/// engines on any link.
constexpr double most_zero_copy_bytes = 8_MiB;
/// The most bytes of the widest channel in a zero-copy chunk. A run reports progress and stops only
/// between chunks.
constexpr double most_launch_bytes = 1_GiB;
/// The most bytes of the widest channel in a chunk that is copied. Larger chunks gain nothing, and
/// take longer to allocate.
constexpr double most_chunk_bytes = 32_MiB;

/// The same for a job of unknown length or with work on the host, whose buffers must be pinned.
constexpr double host_chunk_bytes = 4_MiB;

/// Shorter chunks leave their engine waiting for the issuer.
double least_chunk_ms(const ItemCosts& costs) { return 0.01 * std::max(costs.tasks, 4.0); }

std::uint64_t whole(double value) {
  return static_cast<std::uint64_t>(std::clamp(value, 1.0, 0x1p62));
}

/// The chunk size, in items. With n chunks a job's time has three terms: the time of its slowest
/// engine; 1/n of the other engines' time, for the fill and the drain; and n times the overhead of
/// a chunk. The sum is least where the last two terms are equal.
Reasoned<std::uint64_t> best_chunk(const PipelineAnalysis& analysis, const ItemCosts& costs,
                                   std::uint32_t devices, std::uint32_t threads) {
  // Each step of a chunk is a launch, which larger chunks go on making cheaper.
  const double for_steps = analysis.items ? std::min(1 + costs.later_steps, 16.0) : 1;
  const double most =
      (costs.host_ms > 0 ? host_chunk_bytes : most_chunk_bytes) * for_steps / costs.widest;
  const double halo = static_cast<double>(analysis.halo.before + analysis.halo.after);
  const double largest = std::max(most, 8 * halo);
  if (!analysis.items) {
    return {whole(largest),
            "with the length unknown, chunks are just large enough to copy at full speed"};
  }

  const double items = std::ceil(static_cast<double>(*analysis.items) / devices);
  const double slowest = costs.slowest_ms();
  // A ramp shortens the fill and the drain. That matters where each chunk has many launches to pay.
  const double others = (costs.up_ms + costs.down_ms + costs.kernel_ms + costs.host_ms - slowest) /
                        (analysis.resumes() ? 4 : 1);
  // A host stage gives each worker a whole chunk, so there must be enough chunks to keep all
  // workers busy.
  const double for_workers =
      std::min(4.0 * threads / devices, items * costs.parallel_ms / (4 * least_chunk_ms(costs)));
  const double chunks = std::min(std::max(std::sqrt(items * others / costs.chunk_ms), for_workers),
                                 items * slowest / (2 * least_chunk_ms(costs)));
  if (chunks < 2 && items <= most) {
    // More devices pay only where each gets work that outlasts its set-up.
    if (devices > 1 && items * slowest > 1) return {whole(items), "each device takes one chunk"};
    return {whole(static_cast<double>(*analysis.items)),
            "the job is too small to gain from chunks"};
  }
  const double balanced = items / std::max(chunks, 1.0);
  const std::uint64_t chunk = whole(std::min(balanced, largest));
  const char* const reason =
      std::min(balanced, largest) < static_cast<double>(analysis.granule)
          ? analysis.rates.period > 1 ? "a chunk must hold whole items at every rate"
            : analysis.granule > 1    ? "a chunk cannot be smaller than the stages' granule"
                                      : "a chunk cannot be smaller than one item"
      : 8 * halo > most    ? "smaller chunks would spend much of their work on the halo"
      : balanced > largest ? "larger chunks would take more memory and gain nothing"
                           : "this chunk size balances the fill and the drain against the cost of "
                             "each chunk";
  // A round number keeps copies on page boundaries.
  return {chunk - chunk % std::max<std::uint64_t>(std::bit_floor(chunk) / 4, 1), reason};
}

/// How many times faster than the copy engines a kernel would carry the job's bytes; 0 where that
/// cannot help. Hosts with the same GPU differ, so the link has to be timed.
double zero_copy_gain(const PipelineAnalysis& analysis, const ItemCosts& costs,
                      const Schedule& schedule, RuntimeState& runtime) {
  const auto [less, more] = std::minmax(costs.up, costs.down);
  // The engines fall behind only with both directions busy, as they are under a single map.
  const bool both_ways = analysis.spec.stages.size() == 1 && 4 * less >= more;
  const auto has_room = [](std::optional<Count> budget) {
    return !budget || *budget >= link_scratch_bytes;
  };
  if (!both_ways || runtime.devices().size() > 1 || schedule.depth ||
      !has_room(schedule.device_memory) || !has_room(schedule.pinned_memory)) {
    return 0;
  }
  const auto link = try_zero_copy(runtime);
  if (!link || costs.kernel_ms > more / link->by_engines) return 0;
  return link->by_kernel / link->by_engines;
}

Reasoned<Layout> by_engines() {
  return {Layout::engines, "a stream per engine lets uploads, kernels and downloads overlap"};
}

Reasoned<Layout> best_layout(const PipelineAnalysis& analysis, const ItemCosts& costs,
                             const Schedule& schedule, bool one_chunk, RuntimeState& runtime) {
  if (schedule.layout == Layout::zero_copy && !costs.zero_copy)
    return {Layout::zero_copy, "only maps over pinned memory need no copy, so the rest is copied"};
  if (schedule.layout) return {*schedule.layout, "the layout is as asked"};
  if (schedule.streams)
    return {Layout::depth_first, "each chunk takes one of the streams asked for"};
  const double bytes = (costs.up + costs.down) * static_cast<double>(analysis.items.value_or(0));
  if (!schedule.chunk && costs.zero_copy) {
    if (bytes > most_zero_copy_bytes) {
      if (const double gain = zero_copy_gain(analysis, costs, schedule, runtime); gain > 1) {
        return {Layout::zero_copy, fmt::format("on this link a kernel reads and writes pinned "
                                               "memory {:.2f}x as fast as the copy engines",
                                               gain)};
      }
    } else if (one_chunk || !costs.heavy_kernels()) {
      return {Layout::zero_copy,
              "maps over so little pinned memory are quickest with no copy at all"};
    }
  }
  if (one_chunk) return {Layout::sync, ""};
  if (costs.round_trip) {
    return {Layout::depth_first,
            "a stream per chunk lets the others pass one that is in its host stage"};
  }
  return by_engines();
}

}  // namespace

void check(const Schedule& schedule) {
  const auto check_count = [](const char* name, std::optional<Count> count, std::uint64_t most) {
    if (count && (*count == 0 || *count > most)) {
      throw InputError(fmt::format("the schedule's {} is {}; make it 1 to {}, or leave it out",
                                   name, std::uint64_t{*count}, most));
    }
  };
  check_count("chunk", schedule.chunk, std::uint64_t{1} << 62);
  check_count("kept_chunk", schedule.kept_chunk, std::uint64_t{1} << 62);
  check_count("steps_per_pass", schedule.steps_per_pass, std::uint64_t{1} << 62);
  check_count("depth", schedule.depth, most_depth);
  check_count("streams", schedule.streams, most_depth);
  if (schedule.streams && schedule.layout == Layout::sync) {
    throw InputError(
        "the sync layout has one stream; leave out their number, or use another layout");
  }
}

SettledSchedule settle_schedule(const PipelineAnalysis& analysis, const UserMemory& memory,
                                const Schedule& schedule, RuntimeState& runtime) {
  check(schedule);
  const ItemCosts costs(analysis, memory, runtime.profile);
  const auto devices = static_cast<std::uint32_t>(runtime.devices().size());
  const std::uint64_t items =
      std::max<std::uint64_t>(analysis.items.value_or(std::uint64_t{1} << 62), 1);
  Reasoned<std::uint64_t> chunk =
      schedule.chunk ? Reasoned<std::uint64_t>{*schedule.chunk, "the chunk size is as asked"}
                     : best_chunk(analysis, costs, devices, runtime.threads());
  Reasoned<Layout> layout = best_layout(analysis, costs, schedule, chunk.value >= items, runtime);

  SettledSchedule settled;
  settled.layout = layout.value;
  const bool sync = settled.layout == Layout::sync;
  if (analysis.items && !schedule.chunk) {
    if (schedule.layout == Layout::sync) chunk = {items, "the job is taken whole"};
    if (settled.layout == Layout::zero_copy && costs.zero_copy && devices == 1) {
      const std::uint64_t most = whole(most_launch_bytes / costs.widest);
      chunk = {most, most < items ? "chunks only let the run report progress and stop"
                                  : "the job is taken whole"};
    }
  }
  settled.chunk = chunk.value = round_up(std::min(chunk.value, items), analysis.granule);
  settled.devices = sync ? 1 : devices;

  // With a second compute stream, each kernel can start while the last blocks of the one before are
  // still running. Steps that resume must wait for those of the chunk before.
  const bool two_kernels = !schedule.layout && !analysis.resumes() && costs.heavy_kernels() &&
                           analysis.spec.resources.empty();
  settled.streams = by_chunk(settled.layout)
                        ? most_depth
                        : std::uint64_t{schedule.streams.value_or(two_kernels && !sync ? 2 : 1)};
  // Where a chunk's steps outlast its copies, one slot more than is being stepped is enough.
  const bool long_steps = analysis.resumes() && costs.kernel_ms > costs.up_ms + costs.down_ms;
  const std::uint64_t by_streams = by_chunk(settled.layout)
                                       ? schedule.streams.value_or(4)
                                       : Count(settled.streams + (long_steps ? 1 : 2));
  // Each worker needs a chunk of its own to be in a host stage.
  const std::uint64_t by_host = costs.host_stages
                                    ? std::min<std::uint64_t>(runtime.threads() + 2, 16)
                                : costs.host_ms > 0 ? 4
                                                    : 0;
  settled.depth = schedule.depth.value_or(
      sync ? 1 : std::min(std::max(by_streams, schedule.streams ? 0 : by_host), most_depth));

  const auto total = [&](double per_item) {
    return per_item == 0 ? 0 : whole(per_item * static_cast<double>(items));
  };
  const auto pageable =
      static_cast<double>(total(costs.pageable_up + costs.pageable_down)) + costs.resident_bytes;
  // A worker packs no quicker than it copies, so packing gains only where the link is the limit.
  const bool outrun_link =
      runtime.threads() * runtime.profile.thread_copy_gb_s > runtime.profile.upload_gb_s;
  settled.pack = schedule.pack;
  const bool is_baseline = schedule.layout == Layout::sync && schedule.staging != true;
  if (!schedule.pack && (is_baseline || !outrun_link)) settled.pack = false;
  settled.staging = schedule.staging.value_or(
      settled.pack == true || (schedule.layout != Layout::sync &&
                               (pageable >= least_staged_bytes || settled.chunk < items)));
  const Staged staged{total(costs.ring_up + (settled.staging ? costs.pageable_up : 0)),
                      total(costs.ring_down + (settled.staging ? costs.pageable_down : 0))};

  settled.ramp = schedule.ramp.value_or(!schedule.chunk);
  fit_budgets(analysis, memory, schedule, staged, runtime, settled);
  const bool chunked = settled.chunk < items;
  // Steps hide the copies even of a single slot, which is all that the budget was fitted to.
  if (sync && chunked && !schedule.layout && analysis.resumes()) {
    layout = by_engines();
    settled.layout = layout.value;
  }
  settled.ramp =
      schedule.ramp.value_or(settled.ramp && !sync && settled.layout != Layout::zero_copy) &&
      chunked && !analysis.lead;
  settled.least_chunk =
      std::clamp(std::bit_floor(whole(1.5 * least_chunk_ms(costs) / costs.slowest_ms())),
                 divide_up(settled.chunk, 8), settled.chunk);
  // Steps that compute their own halos would do little else in smaller chunks.
  if (analysis.iterates() && !analysis.resumes())
    settled.least_chunk =
        std::clamp(analysis.halo.before + analysis.halo.after, settled.least_chunk, settled.chunk);
  if (const std::uint64_t multiple = aligned_multiple(analysis, memory);
      multiple > analysis.granule && settled.chunk % multiple == 0)
    settled.least_chunk = round_up(settled.least_chunk, multiple);
  settled.kept_chunk = best_kept_chunk(analysis, memory, schedule, settled);

  settled.reason = explain(settled, {chunk, layout}, schedule, analysis);
  return settled;
}

}  // namespace sluice::detail
