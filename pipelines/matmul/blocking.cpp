#include "matmul/blocking.hpp"

#include <algorithm>

#include <sluice/error.hpp>

namespace sluice::pipelines {
namespace {

/// The kernels work in squares of up to this side, and waste what is left of one.
constexpr std::uint64_t grain = 128;
/// The first tile needs enough rows for its kernels to outlast B's upload. More rows than this only
/// delay their start.
constexpr std::uint64_t most_rows = 4096;
constexpr std::uint64_t least_rows = 512;
constexpr std::uint64_t panels = 16;
constexpr std::uint64_t least_panel = 256;
constexpr std::uint64_t most_extent = std::uint64_t{1} << 30;
constexpr std::uint64_t most_workspace = 32_MiB;
/// The graph is built whole, at a few hundred bytes a task.
constexpr double most_products = 1 << 19;

/// A share of what is free, which devices that are the same GPU must split.
std::uint64_t default_budget(const Runtime& runtime, std::uint64_t devices) {
  std::uint64_t least = UINT64_MAX;
  const auto used = std::span(runtime.devices()).first(devices);
  for (const Device& device : used) {
    const auto sharing = std::ranges::count(used, device.properties().ordinal,
                                            [](const Device& d) { return d.properties().ordinal; });
    least = std::min(least, device.free_memory() / 4 * 3 / static_cast<std::uint64_t>(sharing));
  }
  return least;
}

double bytes_on_device(const Blocking& blocking, std::uint64_t value_bytes) {
  const auto matrix = [&](std::uint64_t rows, std::uint64_t columns, bool narrow = false) {
    return static_cast<double>(round_up(rows * columns * value_bytes, 256)) +
           static_cast<double>(narrow ? round_up(rows * columns * 2, 256) : 0);
  };
  const auto [rows, inner, columns] = blocking.tile;
  const double slot = matrix(rows, inner, blocking.narrow.a) + matrix(rows, columns) +
                      static_cast<double>(blocking.workspace_bytes);
  return matrix(inner, columns, blocking.narrow.b) + static_cast<double>(blocking.slots) * slot;
}

/// Halves one of the tile's extents: the one that adds the fewest copies by shrinking. While the
/// inner extent is whole, a slab of B stays on the device for all of its tiles, so that extent is
/// cut last. Once it has been cut, only the tile's rows and columns save copies.
void shrink(Extents& tile, const Extents& whole) {
  const auto weigh = [](std::uint64_t extent, std::uint64_t weight) {
    return extent > 1 ? extent * weight : 0;
  };
  const std::uint64_t rows = weigh(tile.rows, 16);
  const std::uint64_t columns = weigh(tile.columns, 8);
  const std::uint64_t inner = weigh(tile.inner, tile.inner == whole.inner ? 1 : 16);
  std::uint64_t& extent = inner >= std::max(rows, columns) ? tile.inner
                          : rows >= columns                ? tile.rows
                                                           : tile.columns;
  extent = round_up(divide_up(extent, 2), extent > 2 * grain ? grain : 1);
}

}  // namespace

std::uint64_t Blocking::tapered_rows(std::uint64_t left) const {
  if (!tapers) return tile.rows;
  return std::min(tile.rows, round_up(std::max(left / 2 / devices, least_rows), grain));
}

Blocking choose_blocking(const Extents& whole, std::uint64_t value_bytes, const Runtime& runtime,
                         const Schedule& schedule, Blocking::Narrow narrow) {
  if (schedule.chunk == 0U || schedule.depth == 0U)
    throw InputError("the schedule's chunk or depth is 0; make it at least 1, or leave it out");
  const bool sync = schedule.layout == Layout::sync;
  Blocking blocking{.devices = sync ? 1 : runtime.devices().size(),
                    .tapers = schedule.ramp.value_or(!sync && !schedule.chunk),
                    .narrow = narrow};

  // Four tiles for each device; side by side, if there are too few rows.
  const std::uint64_t usual =
      std::clamp(round_up(whole.rows / 4 / blocking.devices, grain), least_rows, most_rows);
  Extents& tile = blocking.tile;
  tile.rows = std::min<std::uint64_t>(
      {schedule.chunk.value_or(sync ? whole.rows : usual), whole.rows, most_extent});
  const std::uint64_t bands = divide_up(blocking.devices, divide_up(whole.rows, tile.rows));
  tile.columns =
      std::min({round_up(divide_up(whole.columns, bands), grain), whole.columns, most_extent});
  tile.inner = std::clamp<std::uint64_t>(whole.inner, 1, most_extent);

  const std::uint64_t budget =
      schedule.device_memory.value_or(default_budget(runtime, blocking.devices));
  blocking.slots = std::min<std::uint64_t>(schedule.depth.value_or(sync ? 1 : 2), most_depth);
  blocking.workspace_bytes = std::min(most_workspace, budget / 16 / blocking.slots / 256 * 256);
  while (bytes_on_device(blocking, value_bytes) > static_cast<double>(budget)) {
    if (std::max({tile.rows, tile.inner, tile.columns}) == 1) {
      throw InputError("matmul cannot hold one value of each matrix in a device budget of " +
                       format_size(budget) + "; raise --device-memory");
    }
    shrink(tile, whole);
  }
  blocking.panel = sync ? tile.inner : std::max(least_panel, round_up(tile.inner / panels, grain));

  const auto count = [](std::uint64_t extent, std::uint64_t part) {
    // With no inner extent, a tile still takes one product.
    return static_cast<double>(std::max<std::uint64_t>(divide_up(extent, part), 1));
  };
  const std::uint64_t step =
      tile.inner < whole.inner ? std::min(blocking.panel, tile.inner) : tile.inner;
  if (count(whole.rows, tile.rows) * count(whole.columns, tile.columns) * count(whole.inner, step) >
      most_products) {
    throw InputError("matmul would need over half a million tiles of " + std::to_string(tile.rows) +
                     " by " + std::to_string(tile.columns) + "; raise --device-memory or --chunk");
  }
  return blocking;
}

}  // namespace sluice::pipelines
