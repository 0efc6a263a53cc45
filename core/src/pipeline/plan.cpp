#include <sluice/pipeline/plan.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include <sluice/error.hpp>

#include "device/stop_scope.hpp"
#include "pipeline/runnable.hpp"

namespace sluice {
namespace {

using namespace detail;

/// Exclusive use of a plan while this lives, for a run or a change.
class Claim {
 public:
  explicit Claim(std::shared_ptr<Runnable> runnable) : runnable_(std::move(runnable)) {
    if (runnable_->busy.exchange(true))
      throw InputError("the plan is running; wait for that run, or prepare a second plan");
  }
  Claim(Claim&&) noexcept = default;
  ~Claim() {
    if (runnable_) runnable_->busy = false;
  }

  Runnable* operator->() const { return runnable_.get(); }

  PipelineSpec& edit(Id id) const {
    PipelineSpec* const spec = runnable_->edit();
    if (spec == nullptr) throw InputError("a task graph cannot be rebound; build another");
    index_in(*spec, id);
    return *spec;
  }

 private:
  std::shared_ptr<Runnable> runnable_;
};

/// Counts as a run under way while it lives.
class CountedRun {
 public:
  explicit CountedRun(RuntimeState& runtime) : runtime_(runtime) { ++runtime_.runs_begun; }
  CountedRun(const CountedRun&) = delete;
  CountedRun& operator=(const CountedRun&) = delete;
  ~CountedRun() { ++runtime_.runs_ended; }

 private:
  RuntimeState& runtime_;
};

/// The streams whose work the run must follow. The host waits for them, as workers touch memory
/// too.
std::vector<StreamHandle> streams_before(const RuntimeState& runtime, const RunOptions& options) {
  if (options.after && *options.after != nullptr) return {{0, *options.after}};
  std::vector<StreamHandle> streams;
  for (const Device& device : runtime.devices()) {
    streams.push_back({device.index(), runtime.backend().create_stream(
                                           device.index(), Lane::Kind::default_stream, {})});
  }
  return streams;
}

Result execute(const Claim& plan, const RunOptions& options, std::stop_source stop) {
  const std::stop_callback forward(options.stop, [&] { stop.request_stop(); });
  // Sources and sinks are opened and finished on this thread.
  const StopScope scope(stop.get_token());
  const CountedRun counted(*plan->runtime);
  return plan->run(stop, options);
}

}  // namespace

Result Plan::run(const RunOptions& options) {
  const Claim plan(runnable_);
  plan->refresh();
  const auto holds = plan->hold_kept();
  for (const StreamHandle stream : streams_before(*plan->runtime, options))
    plan->runtime->backend().synchronize(stream);
  return execute(plan, options, {});
}

Run Plan::start(RunOptions options) {
  Claim plan(runnable_);
  plan->refresh();
  auto holds = plan->hold_kept();
  std::vector<Event> queued;
  for (const StreamHandle stream : streams_before(*plan->runtime, options)) {
    queued.emplace_back(plan->runtime->devices()[stream.device]);
    plan->runtime->backend().record(stream, handle_of(queued.back()));
  }
  std::stop_source stop;
  auto result = std::async(std::launch::async, [claim = std::move(plan), holds = std::move(holds),
                                                queued = std::move(queued),
                                                options = std::move(options), stop]() mutable {
    // Moved here, so that the plan and its kept arrays are free again before the result is ready.
    const Claim mine = std::move(claim);
    const auto held = std::move(holds);
    for (const Event& event : queued) mine->runtime->backend().synchronize(handle_of(event));
    return execute(mine, options, stop);
  });
  return {std::move(result), stop};
}

PlanSummary Plan::summary() const {
  const Claim plan(runnable_);
  plan->refresh();
  return plan->summary();
}

void Plan::bind_input(Id id, Origin from, std::span<const std::uint64_t> offsets) {
  const Claim plan(runnable_);
  PipelineSpec& spec = plan.edit(id);
  const auto input = std::ranges::find(spec.inputs, id.index, &InputSpec::channel);
  if (input == spec.inputs.end()) {
    throw InputError(
        fmt::format("\"{}\" is not an input; bind a channel that Pipeline::input returned",
                    spec.channels.at(id.index).name));
  }
  input->source = std::move(from.source);
  input->kept = std::move(from.kept);
  input->offsets = offsets;
}

void Plan::bind_output(Id id, Target to) {
  const Claim plan(runnable_);
  OutputSpec& output = plan.edit(id).outputs.at(id.index);
  output.sink = std::move(to.sink);
  output.kept = std::move(to.kept);
}

void Plan::bind_resident(Id id, Bytes values) {
  const Claim plan(runnable_);
  const auto shared = std::make_shared<const Bytes>(std::move(values));
  if (plan->replace_values(id, shared)) return;
  ResidentSpec& resident = plan.edit(id).residents.at(id.index);
  resident = {.value = resident.value, .initial = shared};
}

void Plan::bind_table(Id id, const KeptHandle& table) {
  const Claim plan(runnable_);
  ResidentSpec& resident = plan.edit(id).residents.at(id.index);
  resident = {.value = resident.value, .kept = table.array()};
}

std::vector<std::shared_ptr<KeptArray>> detail::kept_arrays_of(const Plan& plan) {
  return Claim(plan.runnable_)->kept_arrays();
}

Run::Run(std::future<Result> result, std::stop_source stop)
    : result_(std::move(result)), stop_(std::move(stop)), process_(::getpid()) {}

Run::~Run() {
  if (!result_.valid()) return;
  if (is_inherited()) {
    // Releasing the future would join a thread that is not in this process, so it is overwritten.
    std::construct_at(&result_);
    return;
  }
  cancel();
  result_.wait();
}

bool Run::is_inherited() const { return process_ != ::getpid(); }

bool Run::done() const {
  return is_inherited() || result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

Result Run::wait() const {
  if (is_inherited() && result_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    throw InputError("the run began before this process was forked; wait for it in the parent");
  return result_.get();
}

void Run::cancel() {
  if (!is_inherited()) stop_.request_stop();
}

}  // namespace sluice
