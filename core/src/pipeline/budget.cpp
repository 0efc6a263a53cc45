#include "pipeline/budget.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "device/host_memory.hpp"

namespace sluice::detail {
namespace {

/// What the machine has to give. Asking is slow, so a job within the default budgets does not.
std::uint64_t available(Resources& resources, Side side) {
  if (side == Side::host) return physical_memory() / 4;
  std::uint64_t least = Sink::unlimited;
  for (const Device& device : resources.devices()) {
    const auto sharing =
        std::ranges::count(resources.devices(), device.properties().ordinal,
                           [](const Device& other) { return other.properties().ordinal; });
    const std::uint64_t idle = resources.on(device.index()).device_pool.idle_bytes();
    least =
        std::min(least, device.free_memory() / 10 * 9 / static_cast<std::uint64_t>(sharing) + idle);
  }
  return least;
}

/// Names the stage with the largest buffers on that side.
std::string heaviest(const Flow& flow, const Footprint& footprint, Side side) {
  std::string name;
  std::uint64_t most = 0;
  for (const StageSpec& stage : flow.spec.stages) {
    std::uint64_t bytes = 0;
    for (const UseSpec& use : stage.uses) {
      if (use.on == On::channel) bytes += footprint.channels[use.id.index].site[side].values.bytes;
      if (use.on == On::resident) bytes += footprint.residents[use.id.index].values[side].bytes;
      if (use.on == On::partial) bytes += footprint.residents[use.id.index].partial[side].bytes;
    }
    if (bytes > most) name = fmt::format(", most of it in {}", title(stage));
    most = std::max(most, bytes);
  }
  return name;
}

class Fitter {
 public:
  Fitter(const Flow& flow, const UserMemory& memory, const Schedule& schedule, Staged staged,
         Resources& resources)
      : flow_(flow),
        memory_(memory),
        schedule_(schedule),
        staged_(staged),
        resources_(resources),
        given_{schedule.device_memory, schedule.pinned_memory} {}

  void fit(Choice& choice) {
    const Shape wanted = settle(choice.shape);
    Shape least = choice.shape;
    if (!schedule_.chunk) least.chunk = flow_.granule;
    if (!schedule_.depth) least.depth = 1;
    least = settle(least);
    set_budgets(wanted, least);

    for (const Side side : both_sides) {
      if (need(least, 0)[side] > budget_[side]) refuse(least, side);
    }
    Shape shape = shrink(choice.shape);
    choice.budget = budget_;
    choice.rings = rings(shape, budget_.host - footprint(shape).bytes.host);
    if (!schedule_.chunk && shape.layout != Layout::sync) {
      shape.chunk = std::min({shape.chunk, most_for(choice.rings.up, staged_.up),
                              most_for(choice.rings.down, staged_.down)});
    }
    // The planner is at most two rounds of chunks ahead.
    const std::uint64_t rounds = flow_.items.value_or(0) / shape.chunk / (2 * shape.depth);
    choice.rings.backlog =
        std::min(choice.rings.backlog, staged_.up / std::max<std::uint64_t>(rounds, 1));
    choice.shape = shape;
  }

 private:
  Footprint footprint(const Shape& shape) const {
    return {flow_, memory_, shape, resources_.backend().kind()};
  }

  /// Leaves out the devices and slots that no chunk would reach.
  Shape settle(Shape shape) const {
    const bool ragged =
        std::ranges::any_of(flow_.channels, [](const ChannelFlow& c) { return c.longest != 0; });
    if (flow_.items && (!flow_.lead || shape.chunk >= *flow_.items)) {
      const std::uint64_t chunks = std::max<std::uint64_t>(divide_up(*flow_.items, shape.chunk), 1);
      if (!ragged || chunks == 1) {
        shape.devices = static_cast<std::uint32_t>(std::min<std::uint64_t>(shape.devices, chunks));
        shape.depth = std::min(shape.depth, divide_up(chunks, shape.devices));
      }
    }
    shape.streams = schedule_.streams.value_or(std::min(shape.streams, shape.depth));
    return shape;
  }

  RingSizes rings(const Shape& shape, std::uint64_t budget) const {
    Staged staged = staged_;
    for (std::size_t i = 0; i < flow_.residents.size(); ++i) {
      const ResidentFlow& resident = flow_.residents[i];
      const std::uint64_t bytes = flow_.spec.residents[i].initial->size() *
                                  (resident.partial ? resident.partial->copies : 1);
      if (!shape.staging || !resident.on.device || bytes <= most_pinned_state) continue;
      staged.up += resident.partial ? 0 : bytes;
      staged.down += resident.partial || resident.updated ? bytes : 0;
    }
    return size_rings(staged.up, staged.down, budget / shape.devices);
  }

  BySide<std::uint64_t> need(const Shape& shape, std::uint64_t ring_budget) const {
    BySide<std::uint64_t> bytes = footprint(shape).bytes;
    bytes.host += rings(shape, ring_budget).bytes() * shape.devices;
    return bytes;
  }

  void set_budgets(const Shape& wanted, const Shape& least) {
    const BySide<std::uint64_t> defaults{default_device_budget, default_pinned_budget};
    const auto wanted_bytes = need(wanted, default_pinned_budget / 2);
    for (const Side side : both_sides) {
      budget_[side] = given_[side].value_or(defaults[side]);
      if (given_[side] || wanted_bytes[side] <= defaults[side] / 4) continue;
      // A default gives way to a baseline, to what the user has set, and to a huge item or
      // resident, beside which it leaves room to overlap.
      const std::uint64_t must =
          schedule_.layout == Layout::sync || schedule_.chunk
              ? wanted_bytes[side]
              : std::min(wanted_bytes[side],
                         need(least, default_pinned_budget / 4)[side] + defaults[side] / 2);
      budget_[side] = std::min(std::max(budget_[side], must), available(resources_, side));
    }
  }

  /// Gives up slots only where that saves the chunk from being mostly halo or overhead.
  Shape shrink(Shape wanted) const {
    const std::uint64_t useful =
        std::min(wanted.chunk, std::max(flow_.halo.before + flow_.halo.after,
                                        std::min<std::uint64_t>(wanted.chunk / 16, 1024)));
    for (;; --wanted.depth) {
      Shape shape = wanted;
      // The ring may claim half of the pinned budget from the slots, and then takes what they
      // leave.
      const bool fits = shrink_chunk(shape, budget_.host / 2) || shrink_chunk(shape, 0);
      if (fits && (shape.chunk >= useful || schedule_.depth || shape.depth == 1))
        return settle(shape);
    }
  }

  /// All pieces of a chunk are planned at once, so a tiny ring calls for small chunks.
  std::uint64_t most_for(const RingSize& ring, std::uint64_t staged) const {
    if (staged == 0 || !flow_.items) return Sink::unlimited;
    const std::uint64_t item_bytes = divide_up(staged, std::max<std::uint64_t>(*flow_.items, 1));
    return round_up(divide_up(256 * ring.piece, item_bytes), flow_.granule);
  }

  /// Finds the largest chunk that fits, up to the shape's own.
  bool shrink_chunk(Shape& shape, std::uint64_t ring_budget) const {
    const auto fits = [&](std::uint64_t chunk) {
      Shape trial = shape;
      trial.chunk = chunk;
      const auto bytes = need(settle(trial), ring_budget);
      return bytes.device <= budget_.device && bytes.host <= budget_.host;
    };
    if (fits(shape.chunk)) return true;
    if (schedule_.chunk || !fits(flow_.granule)) return false;
    std::uint64_t low = 1;
    for (std::uint64_t high = shape.chunk / flow_.granule; high - low > 1;) {
      const std::uint64_t middle = low + (high - low) / 2;
      (fits(middle * flow_.granule) ? low : high) = middle;
    }
    shape.chunk = low * flow_.granule;
    return true;
  }

  [[noreturn]] void refuse(const Shape& least, Side side) const {
    const char* const kind = side == Side::device ? "device" : "pinned";
    const std::uint64_t bytes = need(least, 0)[side];
    const std::string limit =
        given_[side] ? fmt::format("the budget is {}; raise {}_memory (--{}-memory)",
                                   format_size(budget_[side]), kind, kind)
                     : fmt::format("only {} is available; free some", format_size(budget_[side]));
    throw InputError(fmt::format(
        "the job needs {} ({} bytes) of {} memory for {} slot{} of {} item{}{}{}, but {}{}",
        format_size(bytes), bytes, kind, least.depth, least.depth == 1 ? "" : "s", least.chunk,
        least.chunk == 1 ? "" : "s", flow_.halo.any() ? " with the halo" : "",
        heaviest(flow_, footprint(least), side), limit,
        least.chunk > flow_.granule || least.depth > 1 ? ", or lower the chunk or the depth" : ""));
  }

  const Flow& flow_;
  const UserMemory& memory_;
  const Schedule& schedule_;
  const Staged staged_;
  Resources& resources_;
  const BySide<std::optional<Count>> given_;
  BySide<std::uint64_t> budget_;
};

}  // namespace

void fit_budgets(const Flow& flow, const UserMemory& memory, const Schedule& schedule,
                 Staged staged, Resources& resources, Choice& choice) {
  Fitter(flow, memory, schedule, staged, resources).fit(choice);
}

}  // namespace sluice::detail
