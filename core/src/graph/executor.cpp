#include "graph/executor.hpp"

#include <algorithm>
#include <chrono>

#include "device/sharing_scope.hpp"
#include "device/stop_scope.hpp"
#include "graph/cores.hpp"
#include "graph/task_errors.hpp"
#include "graph/task_trace.hpp"

namespace sluice::detail {

namespace {

/// Between runs it keeps no more than these, with their events.
constexpr std::size_t most_spare_nodes = 1024;

}  // namespace

class Executor::HostJob final : public Workers::Job {
 public:
  HostJob(Executor& executor, TaskId id, const Node& node)
      : Job(&executor, std::get<HostWork>(node.task.work).parts),
        executor_(executor),
        id_(id),
        node_(node) {}

  void run(std::uint32_t part) noexcept override {
    if (executor_.inbox_.stopped()) return;
    if (part == 0 && node_.operation) start_ = executor_.recorder_->now();
    const StopScope scope(executor_.inbox_.token());
    executor_.backend_.push_range(node_.task.label.name);
    try {
      std::get<HostWork>(node_.task.work).run(part);
    } catch (...) {
      executor_.inbox_.fail(current_error_in(node_.task.label));
    }
    executor_.backend_.pop_range();
  }

  void finish() noexcept override {
    if (node_.operation) {
      executor_.recorder_->set_time(node_.operation, {start_, executor_.recorder_->now()});
      if (node_.task.amend && !executor_.inbox_.stopped())
        executor_.recorder_->amend(*node_.operation, node_.task.amend);
    }
    executor_.inbox_.post(id_);
  }

 private:
  Executor& executor_;
  const TaskId id_;
  const Node& node_;
  double start_ = 0;
};

Executor::Executor(ExecutionState& execution, const Placement& placement)
    : execution_(execution), backend_(execution.backend()) {
  queues_.reserve(placement.streams().size());
  for (const auto& [stream, name, traffic] : placement.streams())
    queues_.push_back({stream, {stream->kind(), name, stream->device().index()}, traffic});
}

void Executor::begin(std::stop_source stop) {
  inbox_.open(std::move(stop));
  recorder_ = execution_.context().recorder();
  if (recorder_ != nullptr) recorder_->set_workers(execution_.threads());
  // A run that failed has left its tasks behind.
  dependencies_.forget(nodes_.end());
  nodes_.rewind();
  for (Queue& queue : queues_) {
    queue.clock.assign(queues_.size(), 0);
    queue.waiting.clear();
    queue.in_flight.clear();
    queue.internal_in_a_row = 0;
    queue.used = false;
  }
  last_on_thread_.clear();
  retiring_.end = 0;
  interceptor_ = nullptr;
  as_cuda_graph_ = false;
  tally_ = {};
}

void Executor::release_nodes() {
  nodes_.release([this](Node& spare) { give_back_event(spare); });
}

void Executor::submit(Task&& task) {
  if (interceptor_ != nullptr) {
    (*interceptor_)(std::move(task));
    return nodes_.drop_before(next_id() + 1);
  }
  tally_.add(task);
  const TaskId id = next_id();
  Node& added = nodes_.extend();
  static_cast<State&>(added) = {.stream = stream_of(task)};
  added.task = std::move(task);
  added.waits.clear();
  added.held.clear();

  const Accesses& accesses = accesses_of(added.task, of_copy_);
  std::vector<TaskId>& earlier = dependencies_.add(id, accesses);
  if (const auto* const host = std::get_if<HostWork>(&added.task.work);
      host != nullptr && host->ordered) {
    const auto [last, is_first] = last_on_thread_.try_emplace(host->workers, id);
    const TaskId previous = std::exchange(last->second, id);
    if (!is_first && previous >= nodes_.first() && std::ranges::count(earlier, previous) == 0) {
      earlier.insert(earlier.begin(), previous);
    }
  }
  add_edges(id, accesses, earlier);
  if (added.stream) {
    enqueue(id, earlier);
  } else if (added.holds == 0) {
    start(id);
  }
}

// Turns the earlier tasks into edges, less those that other edges imply. The new task starts with
// the clock of its stream, and merges in the clock of each task that it gets an edge from. A task
// that the clock already covers needs no edge. `earlier` has the latest task first, since only a
// later task can imply the edge from an earlier one.
void Executor::add_edges(TaskId id, const Accesses& accesses, const std::vector<TaskId>& earlier) {
  Node& added = node(id);
  if (added.stream) {
    added.clock = queues_[*added.stream].clock;
  } else {
    added.clock.assign(queues_.size(), 0);
  }
  std::vector<OperationId> traced_waits;
  std::vector<OperationId> traced_holds;
  for (const TaskId before_id : earlier) {
    Node& before = node(before_id);
    if (before.stream && added.clock[*before.stream] > before_id) continue;
    std::ranges::transform(before.clock, added.clock, added.clock.begin(), std::ranges::max);
    const bool by_event = before.stream && added.stream;
    if (before.operation) (by_event ? traced_waits : traced_holds).push_back(*before.operation);
    before.internal = false;
    if (by_event) {
      added.waits.push_back(before_id);
    } else if (!before.ended) {
      ++added.holds;
      before.held.push_back(id);
      before.watched = true;
    }
  }
  if (recorder_ == nullptr) return;
  added.operation = record_task(*recorder_, backend_, added.task, accesses,
                                added.stream ? &queues_[*added.stream].lane : nullptr, traced_waits,
                                std::move(traced_holds), as_cuda_graph_);
}

void Executor::intercept(const std::function<bool()>& feed,
                         const std::function<void(Task&&)>& take) {
  interceptor_ = &take;
  while (!feed()) {
  }
  interceptor_ = nullptr;
}

bool Executor::ended(TaskId id) {
  tally_.fits_cuda_graph = false;
  if (id < nodes_.first()) return true;
  Node& task = node(id);
  task.watched = true;
  if (task.ended && task.operation)
    record_join(*recorder_, "wait for " + task.task.label.name, {*task.operation});
  return task.ended;
}

void Executor::watch_before(TaskId end) {
  retiring_.end = end;
  retiring_.pending.clear();
  retiring_.operations.clear();
  retiring_.covered.assign(queues_.size(), 0);
  for (TaskId id = end; id-- > nodes_.first(); ++looks_) {
    Node& task = node(id);
    if (task.stream && retiring_.covered[*task.stream] > id) continue;
    if (task.stream) retiring_.covered[*task.stream] = id + 1;
    // A recorded run watches every stream all the same, so that its trace names each.
    if (task.stream && recorder_ == nullptr)
      std::ranges::transform(task.clock, retiring_.covered, retiring_.covered.begin(),
                             std::ranges::max);
    task.watched = true;
    retiring_.pending.push_back(id);
    if (task.operation) retiring_.operations.push_back(*task.operation);
  }
}

bool Executor::retire(TaskId end) {
  if (end <= nodes_.first()) return true;
  // This is asked again whenever any task ends, and a chunk may have millions. So each call goes on
  // where the last one stopped.
  if (retiring_.end != end) watch_before(end);
  for (; !retiring_.pending.empty(); retiring_.pending.pop_back()) {
    ++looks_;
    if (!node(retiring_.pending.back()).ended) return false;
  }

  if (recorder_ != nullptr)
    record_join(*recorder_, "wait for earlier chunks", retiring_.operations);
  nodes_.drop_before(end);
  dependencies_.forget(end);
  return true;
}

void Executor::start(TaskId id) {
  if (const auto& work = std::get<HostWork>(node(id).task.work); work.brief) {
    HostJob job(*this, id, node(id));
    job.run(0);
    job.finish();
  } else {
    work.workers->push(std::make_shared<HostJob>(*this, id, node(id)));
  }
  ++on_host_;
}

void Executor::end(TaskId id) {
  node(id).ended = true;
  for (const TaskId next : node(id).held) {
    if (--node(next).holds == 0 && !node(next).stream) start(next);
  }
}

/// Takes note of the tasks that have ended, and says whether there were any.
bool Executor::collect() {
  const std::vector<TaskId> mail = inbox_.take();
  on_host_ -= mail.size();
  // After a stop, a task reports back without having done its work.
  if (inbox_.stopped()) return true;
  for (const TaskId id : mail) end(id);

  bool any = !mail.empty();
  polling_ = false;
  for (Queue& queue : queues_) {
    const std::optional<TaskId> last = poll(queue);
    if (!last) continue;
    // It has ended, and so has all that it follows, on any stream.
    const Clock& clock = node(*last).clock;
    for (std::size_t stream = 0; stream < queues_.size(); ++stream) {
      for (auto& tasks = queues_[stream].in_flight; !tasks.empty() && tasks.front() < clock[stream];
           tasks.pop_front())
        end(tasks.front());
    }
    any = true;
  }
  return any;
}

void Executor::wait() {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  while (!collect()) {
    // Events can only be polled. Spinning sees them soonest, but must not take a worker's core.
    const auto waited = std::chrono::steady_clock::now() - began;
    const bool has_core = (on_host_ == 0 || execution_.spare_core()) && SharingScope::is_alone();
    if (polling_ && backend_.kind() == Backend::cpu) continue;
    const bool spins = has_core && waited < (polling_ ? 20ms : 1ms);
    if ((starved_ || (!spins && waited >= 1ms)) && stand_in()) continue;
    if (spins) {
      relax();
    } else {
      // The naps grow longer, but must end: nobody tells the issuer when it has to stand in.
      const auto nap = std::clamp<std::chrono::nanoseconds>(waited, 1ms, 100ms);
      inbox_.wait(inbox_.token(), polling_ ? 50us : nap);
    }
  }
}

bool Executor::stand_in() {
  starved_ = on_host_ != 0 && execution_.stand_in(this);
  return starved_;
}

void Executor::drain() {
  for (const Queue& queue : queues_) {
    try {
      if (queue.used) backend_.synchronize(handle_of(*queue.stream));
    } catch (...) {
      inbox_.fail(std::current_exception());
    }
  }
  while (on_host_ != 0) {
    if (!stand_in()) inbox_.wait({}, std::chrono::milliseconds(10));
    on_host_ -= inbox_.take().size();
  }
}

void Executor::run(const std::function<bool()>& feed) {
  try {
    for (bool fed = false; !inbox_.stopped();) {
      const TaskId before = next_id();
      fed = fed || feed();
      while (issue_next()) {
      }
      if (inbox_.stopped()) break;
      if (fed && retire(next_id())) {
        if (recorder_ != nullptr) recorder_->end_run();
        if (nodes_.capacity() > most_spare_nodes) release_nodes();
        return;
      }
      if (next_id() == before) {
        wait();
      } else if (on_host_ != 0) {
        collect();
      }
    }
  } catch (...) {
    inbox_.fail(std::current_exception());
  }
  drain();
  inbox_.rethrow();
}

}  // namespace sluice::detail
