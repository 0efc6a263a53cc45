#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <sluice/graph/memory.hpp>
#include <sluice/pipeline/detail/spec.hpp>
#include <sluice/pipeline/schedule.hpp>

namespace sluice {

class Plan;

namespace detail {
class Runnable;
std::vector<std::shared_ptr<KeptArray>> kept_arrays_of(const Plan& plan);
}  // namespace detail

/// How far a run is. A task graph counts its tasks as items. Where a run goes over its items
/// several times, each time counts for an equal part of them.
struct Progress {
  std::uint64_t items = 0;
  /// Unset while the length is unknown.
  std::optional<std::uint64_t> total{};
  /// The bytes that have crossed the link for those items, both ways together, as if none had been
  /// packed.
  std::uint64_t bytes = 0;
};

struct RunOptions {
  /// The run starts after what is queued on this stream now. Unset: on the default stream.
  std::optional<CudaStream> after{};
  /// Called on the issuing thread as chunks end. Nothing is issued meanwhile, so keep it short.
  std::function<void(const Progress&)> progress{};
  /// Cancels the run.
  std::stop_token stop{};
};

/// What a run did.
struct Result {
  std::uint64_t items = 0;
  std::uint64_t chunks = 0;
  /// For each output, in the order they were added.
  std::vector<std::uint64_t> output_bytes{};
  /// In a team, `items` and `chunks` are this rank's, and this is the first of those items.
  std::uint64_t first = 0;
  /// Whether it was one launch of a CUDA Graph.
  bool cuda_graph = false;

  /// How many values an output got.
  template <class T>
  std::uint64_t values(Output<T> output) const {
    return output_bytes.at(output.id.index) / sizeof(T);
  }
};

/// What a plan will do.
struct PlanSummary {
  /// With every choice filled in, so that it gives the same plan again. `pack` and `cuda_graph` are
  /// as asked, since each run settles them.
  Schedule schedule{};
  /// Why the chunks and the layout are as they are.
  std::string reason{};
  /// Unset where only a run can tell.
  std::optional<std::uint64_t> items{};
  std::optional<std::uint64_t> chunks{};
  std::uint32_t devices = 1;
  /// On each device.
  std::uint64_t device_bytes = 0;
  /// The most it will pin, the ring included.
  std::uint64_t pinned_bytes = 0;
  /// What happens to each chunk, in order.
  std::vector<std::string> steps{};
  /// True for a task graph. Then `items` is the number of tasks, `steps` counts the tasks of each
  /// kind, and `device_bytes` leaves out the graph's own buffers.
  bool is_graph = false;
  /// How often a run goes over the items. `chunks` counts those of all passes, for a run that finds
  /// nothing kept, and `steps` describes the first.
  std::uint64_t passes = 1;

  struct KeptShare {
    std::string name{};
    std::uint64_t bytes = 0;
    /// Those of them that stay on the devices.
    std::uint64_t device_bytes = 0;
  };
  /// The kept arrays that it uses, and what waits between its passes. Those with a budget of their
  /// own are not in the plan's `device_bytes`.
  std::vector<KeptShare> kept{};
};

/// A run on its own thread. Destroying it cancels the run and waits for that. After a `fork` the
/// run goes on in the parent alone: the child may destroy its `Run`, and `wait` throws
/// `InputError`.
class Run {
 public:
  Run(Run&&) noexcept = default;
  Run& operator=(Run&&) = delete;
  ~Run();

  /// Whether `wait` would return at once.
  bool done() const;
  /// Throws what `Plan::run` would; `Cancelled` after `cancel`, unless the run had ended.
  Result wait() const;
  /// Returns at once. Any thread may call it.
  void cancel();

 private:
  friend class Plan;

  Run(std::future<Result> result, std::stop_source stop);

  bool is_inherited() const;

  std::shared_future<Result> result_;
  std::stop_source stop_;
  int process_;
};

/// A job with its schedule settled and its memory taken. It runs any number of times, one at a
/// time, and after the first allocates no device or pinned memory. Copies share one plan. Any call
/// throws `InputError` while it runs.
class Plan {
 public:
  explicit Plan(std::shared_ptr<detail::Runnable> runnable) : runnable_(std::move(runnable)) {}

  /// Returns when all outputs are complete. On a failure it drains what is in flight, then throws
  /// the first error with its stage and chunk; the plan and its runtime stay usable.
  Result run(const RunOptions& options = {});
  /// The same on a thread of its own. The run keeps the plan alive, but not the memory it borrows.
  [[nodiscard]] Run start(RunOptions options = {});

  /// Throws as `Runtime::prepare` does, after a `bind` that does not fit.
  PlanSummary summary() const;

  // Rebinding. Lengths may change; they are checked together at the next run, which plans again
  // unless only the values of residents are new.
  // Each `bind` borrows or copies its data as the call that made the handle did, and throws
  // `InputError` for a handle of another pipeline.

  template <class T>
  void bind(Channel<T> input, Source source) {
    bind_input(input.id, std::move(source), {});
  }
  template <class T, Borrowed R>
    requires std::is_same_v<std::ranges::range_value_t<R>, T>
  void bind(Channel<T> input, R&& values) {
    bind(input, read_memory(values));
  }
  template <class T, Borrowed R, Borrowed Offsets>
    requires std::is_same_v<std::ranges::range_value_t<R>, T>
  void bind(Ragged<T> input, R&& values, Offsets&& offsets) {
    bind(input, read_memory(values), offsets);
  }
  template <class T, Borrowed Offsets>
  void bind(Ragged<T> input, Source values, Offsets&& offsets) {
    bind_input(input.id, std::move(values), offsets);
  }

  template <class T>
  void bind(Output<T> output, Sink sink) {
    bind_output(output.id, std::move(sink));
  }
  template <class T, Borrowed R>
    requires std::is_same_v<std::ranges::range_reference_t<R>, T&>
  void bind(Output<T> output, R&& values) {
    bind(output, write_memory(values));
  }

  /// Copies the values, from memory of any kind.
  template <class T, Contiguous R>
    requires std::is_same_v<std::ranges::range_value_t<R>, T>
  void bind(Resident<T> resident, const R& values) {
    bind_resident(resident.id, detail::copy_bytes(std::ranges::data(values), bytes_of(values)));
  }

  template <class T>
  void bind(Channel<T> input, const Kept<T>& array) {
    bind_input(input.id, array, {});
  }
  template <class T, Borrowed Offsets>
  void bind(Ragged<T> input, const Kept<T>& values, Offsets&& offsets) {
    bind_input(input.id, values, offsets);
  }
  template <class T>
  void bind(Output<T> output, const Kept<T>& array) {
    bind_output(output.id, array);
  }
  template <class T>
  void bind(Resident<T> resident, const Kept<T>& table) {
    bind_table(resident.id, table);
  }

 private:
  friend std::vector<std::shared_ptr<detail::KeptArray>> detail::kept_arrays_of(const Plan& plan);

  void bind_input(detail::Id id, detail::Origin from, std::span<const std::uint64_t> offsets);
  void bind_output(detail::Id id, detail::Target to);
  void bind_resident(detail::Id id, detail::Bytes values);
  void bind_table(detail::Id id, const detail::KeptHandle& table);

  std::shared_ptr<detail::Runnable> runnable_;
};

}  // namespace sluice
