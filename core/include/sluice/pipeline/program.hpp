#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <sluice/pipeline/array.hpp>
#include <sluice/pipeline/runtime.hpp>

namespace sluice {

/// Where a program's inputs and outputs are this time, in the order it declared them.
struct Ports {
  std::vector<Source> inputs{};
  std::vector<Sink> outputs{};
};

/// One part of a program: a plan, or work on the host between two plans.
class Step {
 public:
  Step(Plan plan) : plan_(std::move(plan)) {}
  /// A plan that runs `rounds` times. `after_each` is called after each run, to read its outputs
  /// and `bind` what the next run needs.
  Step(Plan plan, Count rounds, std::function<void(Plan&)> after_each)
      : plan_(std::move(plan)), rounds_(rounds), after_each_(std::move(after_each)) {}
  Step(std::string name, std::function<void()> on_host)
      : name_(std::move(name)), on_host_(std::move(on_host)) {}

  /// Throws as `Plan::run` does, or what the host work throws.
  void run(const RunOptions& options = {});

  /// Holds on to something that the step borrows, such as a buffer.
  void keep_alive(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

  /// Unset for host work.
  const std::optional<Plan>& plan() const { return plan_; }
  /// How often the plan runs.
  std::uint64_t rounds() const { return rounds_; }
  /// Of host work.
  const std::string& name() const { return name_; }

 private:
  std::vector<std::shared_ptr<const void>> owners_;
  std::optional<Plan> plan_;
  std::uint64_t rounds_ = 1;
  std::function<void(Plan&)> after_each_;
  std::string name_;
  std::function<void()> on_host_;
};

/// They run in order, any number of times.
using Steps = std::vector<Step>;

/// Runs each in turn, up to the first that throws.
void run(Steps& steps, const RunOptions& options = {});

class ChainBuilder;

/// A job that is handed its data, its runtime and its schedule, so that `compare` can choose the
/// kind of memory and the command can choose files.
struct Program {
  /// How it joins the pipeline of the programs before and after it, in a chain.
  struct Link {
    /// Takes its inputs from the chain, adds its stages, and gives the chain its result.
    std::function<void(ChainBuilder&)> add{};
    /// Whether a row's result depends on the rows around it. If not, its channels may have any
    /// width.
    bool has_halo = false;
    /// Whether it carries state from chunk to chunk. It then cannot compute a later link's halo, so
    /// that link begins a new pass.
    bool stateful = false;
  };

  std::string name{};
  std::vector<Array> inputs{};
  std::vector<Array> outputs{};
  /// Runs nothing. The steps keep alive whatever they share.
  std::function<Steps(Runtime&, const Schedule&, const Ports&)> prepare{};
  /// If set, computes the outputs independently, on the host. The ports are ordinary memory. For a
  /// ragged output it calls `Sink::written`.
  std::function<void(const Ports&)> reference{};
  /// How far floating-point outputs may differ between schedules, backends and the reference, as a
  /// share of the expected output's largest magnitude. 0 asks for the same bits.
  double tolerance = 0;
  /// Says that its steps share only residents, of which every rank of a `Team` gets the whole.
  /// Without this, the command splits only a program of one plan among ranks.
  bool shares_only_residents = false;
  /// Without this, it has passes of its own in a chain.
  Link link{};
};

/// `Program::prepare` for a program that is one pipeline, which `define` builds.
std::function<Steps(Runtime&, const Schedule&, const Ports&)> one_pipeline(
    std::function<void(Pipeline&, const Ports&)> define);

/// The same for a pipeline whose result does not depend on where the rows of `array` end. `define`
/// gives its channels the `width` that it is passed: that of a row, or 1 where rows are too large
/// to make good chunks (`Schedule::split_rows`).
std::function<Steps(Runtime&, const Schedule&, const Ports&)> value_by_value(
    const Array& array, std::function<void(Pipeline&, const Ports&, std::uint64_t width)> define);

namespace detail {
void check_is_memory(const std::string& name, bool is_memory);
}

/// The values of a port that is memory. Throws `InputError` for one that is not.
template <class T>
std::span<const T> values_of(const Source& source) {
  detail::check_is_memory(source.name, !source.open);
  return {static_cast<const T*>(source.memory), source.bytes / sizeof(T)};
}

template <class T>
std::span<T> values_of(const Sink& sink) {
  detail::check_is_memory(sink.name, !sink.open);
  return {static_cast<T*>(sink.memory), sink.bytes / sizeof(T)};
}

}  // namespace sluice
