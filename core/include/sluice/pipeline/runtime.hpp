#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <sluice/device/device.hpp>
#include <sluice/graph/task_graph.hpp>
#include <sluice/model/profile.hpp>
#include <sluice/pipeline/pipeline.hpp>
#include <sluice/pipeline/plan.hpp>

namespace sluice {

namespace detail {
class RuntimeState;
}
class Team;

struct RuntimeOptions {
  /// These three are as in `DeviceOptions`. Chunks are dealt to the devices in turn.
  std::optional<Backend> backend{};
  std::vector<int> devices{};
  std::optional<std::uint64_t> shuffle{};
  /// Workers, for staging and host stages. Unset: one for each core that the process may use, less
  /// one for the issuing thread where there are more than four.
  std::optional<Count> threads{};
  /// If set, each job's items are split among its ranks, which all construct, prepare and run in
  /// step. With no `devices`, each takes a GPU by its local rank.
  std::shared_ptr<Team> team{};
  /// The rates from which automatic schedules are chosen, such as those that `probe` has measured.
  /// Unset: `closest_profile` of the first device.
  std::optional<Profile> profile{};
};

/// The most that `RuntimeOptions::threads` may be.
constexpr std::uint64_t most_threads = 1024;

/// Owns the streams, pools and workers that runs share. Keep one: the first run pays for them.
/// Several threads may prepare and run different plans on it at once.
class Runtime {
 public:
  /// Throws as `Device::open` does, and `InputError` for a number of threads out of range or a
  /// profile that fails its `check`.
  explicit Runtime(const RuntimeOptions& options = {});
  /// `devices` must be all that one call of `Device::open` returned, in the same order. Otherwise
  /// this throws `InputError`.
  Runtime(std::vector<Device> devices, std::optional<Count> threads,
          const std::optional<Profile>& profile = {});

  /// Settles the schedule and takes the memory, without running anything. The plan keeps a copy of
  /// the job. Throws `InputError` if the job is wrong or cannot fit its budgets, and `OutOfMemory`.
  Plan prepare(const Pipeline& job, const Schedule& schedule = {});
  Plan prepare(const detail::PipelineSpec& job, const Schedule& schedule = {});
  /// A graph's buffers are its own, so only the layout, the streams, staging and the pinned budget
  /// count.
  Plan prepare(const TaskGraph& graph, const Schedule& schedule = {});

  /// Prepares the job and runs it once.
  Result run(const Pipeline& job, const Schedule& schedule = {}, const RunOptions& options = {});
  Result run(const TaskGraph& graph, const Schedule& schedule = {}, const RunOptions& options = {});

  /// Keeps an array on the device between runs. It fills as the first run passes through it. The
  /// memory is borrowed, and may be changed only together with `Kept::changed`. If it is writable,
  /// the array may be an output.
  template <Borrowed R>
  Kept<std::ranges::range_value_t<R>> keep(R&& home, const KeepOptions& options = {}) {
    using T = std::ranges::range_value_t<R>;
    constexpr bool writable = std::is_same_v<std::ranges::range_reference_t<R>, T&>;
    return Kept<T>(keep_bytes(read_memory(home), writable, sizeof(T), options));
  }
  /// The same for a file or any other `Source`. One that can only be read in order is first copied
  /// to a `TemporaryFile`. Throws `InputError` unless it holds whole values.
  template <class T>
  Kept<T> keep(Source home, const KeepOptions& options = {}) {
    return Kept<T>(keep_bytes(std::move(home), false, sizeof(T), options));
  }

  /// Frees the device and pinned memory that no plan holds, which waits for the devices. Without
  /// this, the runtime keeps up to twice what its latest plans needed, for the next ones.
  void trim();

  const std::vector<Device>& devices() const;
  /// The first.
  const Device& device() const { return devices().front(); }
  Backend backend() const { return device().backend(); }
  /// The most workers it will start.
  std::uint32_t threads() const;
  /// The one that automatic schedules are chosen from.
  const Profile& profile() const;
  /// Null for a process on its own.
  const std::shared_ptr<Team>& team() const { return team_; }

 private:
  std::shared_ptr<detail::KeptArray> keep_bytes(Source home, bool writable,
                                                std::uint64_t value_bytes,
                                                const KeepOptions& options);

  std::shared_ptr<detail::RuntimeState> state_;
  std::shared_ptr<Team> team_;
};

}  // namespace sluice
