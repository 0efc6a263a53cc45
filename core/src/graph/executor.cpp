#include "graph/executor.hpp"

#include <algorithm>
#include <chrono>

#include "device/stop_scope.hpp"
#include "graph/cores.hpp"
#include "graph/fingerprint.hpp"
#include "graph/task_errors.hpp"
#include "graph/task_trace.hpp"

namespace sluice::detail {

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
    if (node_.operation)
      executor_.recorder_->set_time(node_.operation, {start_, executor_.recorder_->now()});
    executor_.inbox_.post(id_);
  }

 private:
  Executor& executor_;
  const TaskId id_;
  const Node& node_;
  double start_ = 0;
};

Executor::Executor(ExecutionState& execution, std::stop_source stop)
    : execution_(execution),
      backend_(execution.backend()),
      recorder_(execution.context().recorder()),
      inbox_(std::move(stop)) {
  if (recorder_ != nullptr) recorder_->set_workers(execution.threads());
}

StreamId Executor::add_stream(const Stream& stream, std::string name) {
  queues_.push_back(
      {&stream, {stream.kind(), std::move(name), stream.device().index()}, {}, {}, {}});
  return static_cast<StreamId>(queues_.size() - 1);
}

TaskId Executor::submit(Task task) {
  const TaskId id = next_id();
  Node& added = nodes_.emplace_back();
  added.task = std::move(task);

  Accesses of_copy;
  const Accesses* accesses = &of_copy;
  const auto* const host = std::get_if<HostWork>(&added.task.work);
  if (host != nullptr) {
    accesses = &host->accesses;
  } else if (const auto* kernel = std::get_if<KernelWork>(&added.task.work)) {
    added.stream = kernel->stream;
    accesses = &kernel->kernel.accesses;
  } else {
    added.stream = std::get<CopyWork>(added.task.work).stream;
    of_copy = accesses_of(std::get<CopyWork>(added.task.work).copy);
  }

  std::vector<TaskId> earlier = dependencies_.add(id, *accesses);
  if (host != nullptr && host->ordered) {
    const auto [last, is_first] = last_on_thread_.try_emplace(host->workers, id);
    const TaskId previous = std::exchange(last->second, id);
    if (!is_first && previous >= first_ && std::ranges::count(earlier, previous) == 0) {
      earlier.insert(earlier.begin(), previous);
    }
  }

  // Turn the earlier tasks into edges, less those that other edges imply. The new task starts with
  // the clock of its stream, and merges in the clock of each task that it gets an edge from. A task
  // that the clock already covers needs no edge. `earlier` has the latest task first, since only a
  // later task can imply the edge from an earlier one.
  if (added.stream) added.clock = queues_[*added.stream].clock;
  added.clock.resize(queues_.size());
  std::vector<OperationId> traced_waits;
  std::vector<OperationId> traced_holds;
  for (const TaskId before_id : earlier) {
    Node& before = node(before_id);
    if (before.stream && added.clock[*before.stream] > before_id) continue;
    std::ranges::transform(before.clock, added.clock, added.clock.begin(), std::ranges::max);
    const bool by_event = before.stream && added.stream;
    if (before.operation) (by_event ? traced_waits : traced_holds).push_back(*before.operation);
    if (by_event) {
      added.waits.push_back(before_id);
    } else if (!before.ended) {
      ++added.holds;
      before.held.push_back(id);
      before.watched = true;
    }
  }

  Queue* const queue = added.stream ? &queues_[*added.stream] : nullptr;
  if (recorder_ != nullptr) {
    added.operation = record_task(*recorder_, backend_, added.task, *accesses,
                                  queue != nullptr ? &queue->lane : nullptr, traced_waits,
                                  std::move(traced_holds));
  }
  if (queue != nullptr) {
    added.clock[*added.stream] = id + 1;
    queue->clock = added.clock;
    queue->waiting.push_back(id);
  } else if (added.holds == 0) {
    start(id);
  }
  return id;
}

bool Executor::ended(TaskId id) {
  if (id < first_) return true;
  Node& task = node(id);
  task.watched = true;
  if (task.ended && task.operation)
    record_join(*recorder_, "wait for " + task.task.label.name, {*task.operation});
  return task.ended;
}

Executor::Retirement Executor::watch_before(TaskId end) {
  Retirement retirement{.end = end};
  std::vector<bool> seen(queues_.size());
  for (TaskId id = end; id-- > first_; ++looks_) {
    Node& task = node(id);
    if (task.stream && seen[*task.stream]) continue;
    if (task.stream) seen[*task.stream] = true;
    task.watched = true;
    retirement.pending.push_back(id);
    if (task.operation) retirement.operations.push_back(*task.operation);
  }
  return retirement;
}

bool Executor::retire(TaskId end) {
  if (end <= first_) return true;
  // This is asked again whenever any task ends, and a chunk may have millions. So each call goes on
  // where the last one stopped.
  if (retiring_.end != end) retiring_ = watch_before(end);
  for (; !retiring_.pending.empty(); retiring_.pending.pop_back()) {
    ++looks_;
    if (!node(retiring_.pending.back()).ended) return false;
  }

  if (recorder_ != nullptr)
    record_join(*recorder_, "wait for earlier chunks", std::move(retiring_.operations));
  for (; first_ < end; ++first_, nodes_.pop_front()) {
    auto& event = nodes_.front().event;
    if (event) execution_.on(event->device().index()).give_back(std::move(*event));
  }
  dependencies_.forget(end);
  return true;
}

bool Executor::ready(TaskId id) {
  const auto issued = [&](TaskId other) { return other < first_ || node(other).issued; };
  // A stream waits for the record that an event has at the time of the call, so the task that
  // records the event must have been issued first.
  return node(id).holds == 0 && std::ranges::all_of(node(id).waits, issued);
}

bool Executor::issue_next() {
  Queue* next = nullptr;
  for (Queue& queue : queues_) {
    if (queue.waiting.empty() || !ready(queue.waiting.front())) continue;
    if (next == nullptr || queue.waiting.front() < next->waiting.front()) next = &queue;
  }
  if (next == nullptr || inbox_.stopped()) return false;
  const TaskId id = next->waiting.front();
  next->used = true;
  backend_.push_range(node(id).task.label.name);
  try {
    issue(id);
  } catch (...) {
    inbox_.fail(current_error_in(node(id).task.label));
  }
  backend_.pop_range();
  next->waiting.pop_front();
  next->in_flight.push_back(id);
  return node(id).issued;
}

void Executor::issue(TaskId id) {
  Node& task = node(id);
  const StreamHandle stream = handle_of(*queues_[*task.stream].stream);
  for (const TaskId other : task.waits) {
    if (other >= first_) backend_.wait(stream, handle_of(*node(other).event));
  }
  task.event = execution_.on(stream.device).take_event();
  const auto* const copy = std::get_if<CopyWork>(&task.task.work);
  const auto call = [&] {
    if (copy != nullptr) return backend_.copy(stream, copy->copy);
    launch(task);
  };
  task.operation ? recorder_->time(task.operation, stream, call) : call();
  backend_.record(stream, handle_of(*task.event));
  task.issued = true;

  const Label& label = task.task.label;
  if (task.operation && copy != nullptr && label.input_offset) {
    recorder_->add_sent(*task.operation,
                        {label.name, copy->copy.bytes * copy->copy.rows,
                         fingerprint(copy->copy, *label.input_offset, backend_.kind())});
  }
}

void Executor::launch(Node& task) {
  auto& work = std::get<KernelWork>(task.task.work);
  const Stream& stream = *queues_[work.stream].stream;
  if (backend_.kind() == Backend::cpu) {
    // The body runs later, inside whichever call happens to drive the backend.
    work.kernel.on_cpu = [this, &task, body = std::move(work.kernel.on_cpu)] {
      try {
        if (!inbox_.stopped()) body();
      } catch (...) {
        inbox_.fail(current_error_in(task.task.label));
      }
    };
  }
  // A launch that forgets its stream may go to the per-thread default stream, which is not ordered
  // with blocking streams. Both take turns with the legacy default stream, so a record on that one
  // before and after the launch orders them.
  const auto fence = [&] {
    if (!work.per_thread_default) return;
    backend_.record(handle_of(Stream::default_stream(stream.device())), handle_of(*task.event));
  };
  fence();
  backend_.launch(handle_of(stream), work.kernel);
  fence();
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
    const auto watched =
        std::ranges::find_if(queue.in_flight, [&](TaskId id) { return node(id).watched; });
    if (watched == queue.in_flight.end()) continue;
    const TaskId last = *watched;
    try {
      polling_ = true;
      if (!backend_.done(handle_of(*node(last).event))) continue;
    } catch (...) {
      std::rethrow_exception(current_error_in(node(queue.in_flight.front()).task.label));
    }
    for (; !queue.in_flight.empty() && queue.in_flight.front() <= last;
         queue.in_flight.pop_front()) {
      end(queue.in_flight.front());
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
    const bool has_core = on_host_ == 0 || execution_.spare_core();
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
