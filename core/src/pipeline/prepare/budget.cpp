#include "pipeline/prepare/budget.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "device/host_memory.hpp"
#include "graph/transfer/transfers.hpp"
#include "pipeline/prepare/footprint.hpp"
#include "pipeline/prepare/kept_shares.hpp"

namespace sluice::detail {
namespace {

/// Names the stage with the largest buffers on that side.
std::string heaviest(const PipelineAnalysis& analysis, const Footprint& footprint, Side side) {
  std::string name;
  std::uint64_t most = 0;
  for (const StageSpec& stage : analysis.spec.stages) {
    std::uint64_t bytes = 0;
    for (const UseSpec& use : stage.uses) {
      if (use.on == On::channel) bytes += footprint.channels[use.id.index].site[side].values.bytes;
      if (use.on == On::resident) bytes += footprint.residents[use.id.index].values[side].bytes;
      if (is_slot_copy(use.on)) bytes += footprint.residents[use.id.index].slot_copy[side].bytes;
    }
    if (bytes > most) name = fmt::format(", most of it in {}", title(stage));
    most = std::max(most, bytes);
  }
  return name;
}

class Fitter {
 public:
  Fitter(const PipelineAnalysis& analysis, const UserMemory& memory, const Schedule& schedule,
         Staged staged, RuntimeState& runtime)
      : analysis_(analysis),
        memory_(memory),
        schedule_(schedule),
        staged_(staged),
        runtime_(runtime),
        given_{schedule.device_memory, schedule.pinned_memory} {}

  SettledSchedule fit(const SettledSchedule& wanted) {
    if (given_.device) kept_ = within_plan_budget(analysis_, memory_, wanted.devices);
    SettledSchedule least = wanted;
    if (!schedule_.chunk) least.chunk = analysis_.granule;
    if (!schedule_.depth) least.depth = 1;
    least = trimmed(least);
    set_budgets(trimmed(wanted), least);

    for (const Side side : both_sides) {
      if (need(least, 0)[side] > budget_[side]) refuse(least, side);
    }
    if (kept_.wanted != 0 && analysis_.spec.among_passes.block_bytes == 0)
      leave_room_for_kept(need(least, 0).device);
    SettledSchedule settled = shrink(wanted);
    settled.budget = {budget_.device - kept_.held, budget_.host};
    settled.least_device_bytes = footprint(least).bytes.device;
    settled.rings = rings(settled, budget_.host - footprint(settled).bytes.host);
    if (!schedule_.chunk) refine_chunk(settled);
    // Tasks are submitted at most two chunks ahead for each slot. No more than the bytes of that
    // window of chunks can be waiting in the ring.
    const std::uint64_t windows = analysis_.items.value_or(0) / settled.chunk / (2 * settled.depth);
    settled.rings.backlog =
        std::min(settled.rings.backlog, staged_.up / std::max<std::uint64_t>(windows, 1));
    return settled;
  }

 private:
  Footprint footprint(const SettledSchedule& settled) const {
    return {analysis_, memory_, settled};
  }

  /// Lowers the chunk size, where the budgets allow: a single chunk has no halos, and so may need
  /// less than several smaller ones.
  bool lower_chunk(SettledSchedule& settled, std::uint64_t chunk) const {
    if (chunk >= settled.chunk) return chunk == settled.chunk;
    SettledSchedule trial = settled;
    trial.chunk = chunk;
    const BySide<std::uint64_t> bytes = footprint(trial).bytes;
    if (bytes.device > settled.budget.device ||
        bytes.host + settled.rings.bytes() * settled.devices > budget_.host)
      return false;
    settled.chunk = chunk;
    return true;
  }

  /// Suits a chunk size that fits to the rings, to kept arrays and to own launches.
  void refine_chunk(SettledSchedule& settled) const {
    if (settled.layout != Layout::sync) {
      lower_chunk(settled, std::min(most_for(settled.rings.up, staged_.up),
                                    most_for(settled.rings.down, staged_.down)));
    }
    if (analysis_.lead || settled.chunk >= *analysis_.items) return;
    const auto stripe = stripe_items(analysis_, memory_);
    if (stripe && 8 * *stripe >= settled.chunk && lower_chunk(settled, *stripe)) {
      settled.ramp = false;
    } else if (const std::uint64_t multiple = aligned_multiple(analysis_, memory_);
               settled.chunk >= 4 * multiple) {
      lower_chunk(settled, settled.chunk - settled.chunk % multiple);
    }
  }

  /// Each byte that the slots take from a kept array is uploaded again in every run, so they get
  /// little more than the `least` that they need. A job that iterates needs chunks that outweigh
  /// their halos.
  void leave_room_for_kept(std::uint64_t least) {
    const std::uint64_t room = budget_.device - least;
    const std::uint64_t little = std::max({room / 64, std::min<std::uint64_t>(room / 16, 4_MiB),
                                           analysis_.iterates() ? 2 * least : 0});
    budget_.device =
        least + std::clamp(room - std::min(room, kept_.wanted), std::min(little, room), room);
  }

  /// Leaves out the devices and slots that no chunk would reach.
  SettledSchedule trimmed(SettledSchedule settled) const {
    const bool ragged = std::ranges::any_of(
        analysis_.channels, [](const ChannelAnalysis& c) { return c.longest != 0; });
    if (analysis_.items && (!analysis_.lead || settled.chunk >= *analysis_.items)) {
      const std::uint64_t chunks =
          std::max<std::uint64_t>(divide_up(*analysis_.items, settled.chunk), 1);
      if (!ragged || chunks == 1) {
        settled.devices =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(settled.devices, chunks));
        settled.depth = std::min(settled.depth, divide_up(chunks, settled.devices));
      }
    }
    settled.streams = schedule_.streams.value_or(std::min(settled.streams, settled.depth));
    return settled;
  }

  RingSizes rings(const SettledSchedule& settled, std::uint64_t budget) const {
    Staged staged = staged_;
    for (std::size_t i = 0; i < analysis_.residents.size(); ++i) {
      const ResidentAnalysis& resident = analysis_.residents[i];
      const std::uint64_t bytes = analysis_.spec.residents[i].bytes() *
                                  (resident.slot_copy ? resident.slot_copy->copies : 1);
      if (analysis_.spec.residents[i].kept) {
        const std::optional<Memory> home = memory_.tables[i];
        if (resident.on.device && (!home || is_staged(*home, settled.staging))) staged.up += bytes;
        continue;
      }
      if (!settled.staging || !resident.crosses_link() || bytes <= most_pinned_state) continue;
      staged.up += resident.slot_copy ? 0 : bytes;
      staged.down += resident.slot_copy || resident.updated ? bytes : 0;
    }
    return size_rings(staged.up, staged.down, budget / settled.devices);
  }

  BySide<std::uint64_t> need(const SettledSchedule& settled, std::uint64_t ring_budget) const {
    BySide<std::uint64_t> bytes = footprint(settled).bytes;
    bytes.host += rings(settled, ring_budget).bytes() * settled.devices;
    bytes.device += kept_.held;
    return bytes;
  }

  void set_budgets(const SettledSchedule& wanted, const SettledSchedule& least) {
    const BySide<std::uint64_t> defaults{default_device_budget, default_pinned_budget};
    const auto wanted_bytes = need(wanted, default_pinned_budget / 2);
    for (const Side side : both_sides) {
      budget_[side] = given_[side].value_or(defaults[side]);
      if (const std::uint64_t block = analysis_.spec.among_passes.block_bytes;
          block != 0 && side == Side::device) {
        budget_.device =
            std::min<std::uint64_t>(given_.device.value_or(Sink::unlimited),
                                    std::max(kept_.held + block, need(least, 0).device));
        continue;
      }
      // A job that iterates has a choice even where little is free: it can make more passes.
      const bool iterates = side == Side::device && analysis_.iterates();
      if (given_[side] || (wanted_bytes[side] <= defaults[side] / 4 && !iterates)) continue;
      // A default budget is raised in two cases. The sync layout, a chunk size that the user set,
      // or the device's part of a job that iterates, gets all the memory that it wants. A job whose
      // one item or resident is huge gets the memory for that, and half a default budget more, so
      // that it can still overlap.
      const std::uint64_t must =
          schedule_.layout == Layout::sync || schedule_.chunk || iterates
              ? wanted_bytes[side]
              : std::min(wanted_bytes[side],
                         need(least, default_pinned_budget / 4)[side] + defaults[side] / 2);
      budget_[side] = std::min(std::max(budget_[side], must), available(runtime_, side));
    }
  }

  /// Makes the schedule fit by shrinking its chunk. It gives up a slot instead where the chunk
  /// would become so small as to be mostly halo or overhead.
  SettledSchedule shrink(SettledSchedule wanted) const {
    const std::uint64_t useful =
        std::min(wanted.chunk, std::max(analysis_.halo.before + analysis_.halo.after,
                                        std::min<std::uint64_t>(wanted.chunk / 16, 1024)));
    for (;; --wanted.depth) {
      SettledSchedule settled = wanted;
      // First try with half of the pinned budget set aside for the rings, then with the smallest
      // rings.
      const bool fits = shrink_chunk(settled, budget_.host / 2) || shrink_chunk(settled, 0);
      if (fits && (settled.chunk >= useful || schedule_.depth || settled.depth == 1))
        return trimmed(settled);
    }
  }

  /// The most items that a chunk should have. A chunk becomes two tasks for each piece of the ring
  /// that it fills, all submitted at once, so a tiny ring calls for small chunks.
  std::uint64_t most_for(const RingSize& ring, std::uint64_t staged) const {
    if (staged == 0 || !analysis_.items) return Sink::unlimited;
    const std::uint64_t item_bytes =
        divide_up(staged, std::max<std::uint64_t>(*analysis_.items, 1));
    return round_up(divide_up(256 * ring.piece, item_bytes), analysis_.granule);
  }

  /// Finds the largest chunk that fits, up to `settled.chunk`.
  bool shrink_chunk(SettledSchedule& settled, std::uint64_t ring_budget) const {
    const auto fits = [&](std::uint64_t chunk) {
      SettledSchedule trial = settled;
      trial.chunk = chunk;
      const auto bytes = need(trimmed(trial), ring_budget);
      return bytes.device <= budget_.device && bytes.host <= budget_.host;
    };
    if (fits(settled.chunk)) return true;
    if (schedule_.chunk || !fits(analysis_.granule)) return false;
    std::uint64_t low = 1;
    for (std::uint64_t high = settled.chunk / analysis_.granule; high - low > 1;) {
      const std::uint64_t middle = low + (high - low) / 2;
      (fits(middle * analysis_.granule) ? low : high) = middle;
    }
    settled.chunk = low * analysis_.granule;
    return true;
  }

  [[noreturn]] void refuse(const SettledSchedule& least, Side side) const {
    const char* const kind = side == Side::device ? "device" : "pinned";
    const std::uint64_t bytes = need(least, 0)[side];
    const std::string limit =
        given_[side] ? fmt::format("the budget is {}; raise {}_memory (--{}-memory)",
                                   format_size(budget_[side]), kind, kind)
                     : fmt::format("only {} is available; free some", format_size(budget_[side]));
    const bool with_kept = side == Side::device && kept_.held != 0;
    const std::string message = fmt::format(
        "the job needs {} ({} bytes) of {} memory for {}{} slot{} of {} item{}{}{}, but {}{}",
        format_size(bytes), bytes, kind,
        with_kept ? format_size(kept_.held) + " that is kept and " : "", least.depth,
        least.depth == 1 ? "" : "s", least.chunk, least.chunk == 1 ? "" : "s",
        analysis_.halo.any() ? " with the halo" : "", heaviest(analysis_, footprint(least), side),
        limit,
        least.chunk > analysis_.granule || least.depth > 1 ? ", or lower the chunk or the depth"
                                                           : "");
    throw BudgetError(message, side, bytes);
  }

  const PipelineAnalysis& analysis_;
  const UserMemory& memory_;
  const Schedule& schedule_;
  const Staged staged_;
  RuntimeState& runtime_;
  const BySide<std::optional<Count>> given_;
  KeptBytes kept_;
  /// That of the device includes `kept_.held`.
  BySide<std::uint64_t> budget_;
};

}  // namespace

std::uint64_t available(RuntimeState& runtime, Side side) {
  if (side == Side::host) return usable_memory() / 4;
  std::uint64_t least = Sink::unlimited;
  for (const Device& device : runtime.devices()) {
    const auto sharing =
        std::ranges::count(runtime.devices(), device.properties().ordinal,
                           [](const Device& other) { return other.properties().ordinal; });
    const std::uint64_t idle = runtime.on(device.index()).device_pool.idle_bytes();
    least =
        std::min(least, device.free_memory() / 10 * 9 / static_cast<std::uint64_t>(sharing) + idle);
  }
  return least;
}

void fit_budgets(const PipelineAnalysis& analysis, const UserMemory& memory,
                 const Schedule& schedule, Staged staged, RuntimeState& runtime,
                 SettledSchedule& settled) {
  settled = Fitter(analysis, memory, schedule, staged, runtime).fit(settled);
}

}  // namespace sluice::detail
