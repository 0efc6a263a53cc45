#pragma once

#include <filesystem>
#include <optional>

#include <sluice/graph/layout.hpp>
#include <sluice/units.hpp>

namespace sluice {

/// How a job is run. It changes no result, but for the rounding of floating-point sums. What is
/// left unset is chosen from the job's bytes, its declared costs, the device and the budgets.
struct Schedule {
  /// The job's items in a chunk, rounded up to a multiple of all granules and rates.
  std::optional<Count> chunk{};
  /// Slots on each device: the chunks that can be in flight.
  std::optional<Count> depth{};
  /// The streams that kernels run on. If set with no `layout`, it implies `depth_first`. It
  /// defaults to the depth under `depth_first` and `breadth_first`, and to 1 under `engines`, or 2
  /// where that layout was chosen for heavy kernels.
  std::optional<Count> streams{};
  std::optional<Layout> layout{};
  /// A hard limit on all that the plan holds on each device. Unset, it keeps to 1 GiB if it can;
  /// a job that iterates may take what the device has free, less a margin.
  std::optional<Count> device_memory{};
  /// The same for pinned memory, in all. Unset, it keeps to 256 MiB if it can.
  std::optional<Count> pinned_memory{};
  /// Whether ordinary memory passes through the pinned ring, or goes to CUDA as it is.
  std::optional<bool> staging{};
  /// Whether the first and last chunks are smaller, which shortens the times at a run's start and
  /// end in which nothing overlaps (the fill and the drain).
  std::optional<bool> ramp{};
  /// For a program made with `value_by_value`: whether its items are single values and not rows, so
  /// that `chunk` counts values. Unset, they are if the rows are too large and `chunk` is unset
  /// too.
  std::optional<bool> split_rows{};
  /// The most steps that a stage which iterates takes in one pass over the items. A job that cannot
  /// be read again, or that is split among ranks, takes all its steps in one pass.
  std::optional<Count> steps_per_pass{};
  /// The most items in a chunk whose data is all on the device already, in kept arrays. Such a
  /// chunk has no copies to hide, and is best large. It defaults to `chunk` if that is set.
  std::optional<Count> kept_chunk{};
  /// Whether inputs that pass through the pinned ring are packed into fewer bytes for their upload.
  /// No value changes. Unset, each run decides from a sample of each input in ordinary memory.
  std::optional<bool> pack{};
  /// Whether a plan that is run again becomes a CUDA Graph, where it can. Unset, it does if its
  /// runs are short and its copies small.
  std::optional<bool> cuda_graph{};

  bool operator==(const Schedule&) const = default;

  /// Reads a file that `save` wrote. Throws `InputError`.
  static Schedule load(const std::filesystem::path& path);
  /// Writes the fields that are set, as JSON. Throws as `write_file` does, or `InputError` for a
  /// schedule that no job could have; an existing file then stays as it was.
  void save(const std::filesystem::path& path) const;
};

/// The most slots, and the most streams, that a schedule may ask for.
constexpr std::uint64_t most_depth = 256;

}  // namespace sluice
