#include "graph/executor.hpp"

#include <algorithm>
#include <chrono>
#include <ranges>

#include "device/stop_scope.hpp"
#include "graph/cores.hpp"
#include "graph/task_errors.hpp"
#include "graph/task_trace.hpp"

extern int sluice_knob[16];
namespace sluice::detail {
namespace {

/// Bounds how much longer than needed anything waits, where a task has no event of its own.
constexpr std::uint32_t most_internal_in_a_row = 16;
/// The copies for which `cudaMemcpyBatchAsync` is quicker than a call for each.
constexpr std::uint64_t least_batched_bytes = 16_KiB;
constexpr std::uint64_t most_batched_bytes = 1_MiB;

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

TaskId Executor::submit(Task&& task) {
  if (interceptor_ != nullptr) {
    (*interceptor_)(std::move(task));
    return first_++;
  }
  tally_.add(task);
  const TaskId id = next_id();
  Node& added = nodes_.emplace_back(std::move(task));
  added.stream = stream_of(added.task);

  const Accesses& accesses = accesses_of(added.task, of_copy_);
  std::vector<TaskId>& earlier = dependencies_.add(id, accesses);
  if (const auto* const host = std::get_if<HostWork>(&added.task.work);
      host != nullptr && host->ordered) {
    const auto [last, is_first] = last_on_thread_.try_emplace(host->workers, id);
    const TaskId previous = std::exchange(last->second, id);
    if (!is_first && previous >= first_ && std::ranges::count(earlier, previous) == 0) {
      earlier.insert(earlier.begin(), previous);
    }
  }
  add_edges(id, accesses, earlier);
  if (!added.stream) {
    if (added.holds == 0) start(id);
    return id;
  }

  // Chunks use the same buffers in turn. So a task that another stream or thread will wait for has
  // mostly had to follow one itself, unless it is the first to write its buffer.
  added.internal = added.task.label.chunk && !dependencies_.wrote_new_bytes() && !sluice_knob[4] &&
                   std::ranges::all_of(
                       earlier, [&](TaskId before) { return node(before).stream == added.stream; });
  Queue& queue = queues_[*added.stream];
  added.internal = added.internal && queue.internal_in_a_row < most_internal_in_a_row;
  queue.internal_in_a_row = added.internal ? queue.internal_in_a_row + 1 : 0;
  added.joins_batch = may_join_batch(added, earlier);
  if (!added.joins_batch) queue.batch_first = id;
  added.clock[*added.stream] = id + 1;
  queue.clock = added.clock;
  queue.waiting.push_back(id);
  return id;
}

// Turns the earlier tasks into edges, less those that other edges imply. The new task starts with
// the clock of its stream, and merges in the clock of each task that it gets an edge from. A task
// that the clock already covers needs no edge. `earlier` has the latest task first, since only a
// later task can imply the edge from an earlier one.
void Executor::add_edges(TaskId id, const Accesses& accesses, const std::vector<TaskId>& earlier) {
  Node& added = node(id);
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

/// A batch has no order within it, and one event at its end. So it takes only copies of one chunk
/// that do not clash, and that are too short for anything to gain by starting after the first.
bool Executor::may_join_batch(const Node& task, const std::vector<TaskId>& earlier) {
  const auto suits = [](const Node& one) {
    const auto* const work = std::get_if<CopyWork>(&one.task.work);
    return work != nullptr && work->direct && work->copy.rows == 1 &&
           work->copy.bytes >= least_batched_bytes && work->copy.bytes <= most_batched_bytes;
  };
  const Queue& queue = queues_[*task.stream];
  // A recording times each copy.
  if (queue.waiting.empty() || recorder_ != nullptr || !suits(task) || sluice_knob[3]) return false;
  const Node& before = node(queue.waiting.back());
  return suits(before) && before.task.label.chunk == task.task.label.chunk &&
         (earlier.empty() || earlier.front() < queue.batch_first);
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
  std::size_t count = 1;
  while (count < next->waiting.size() && node(next->waiting[count]).joins_batch &&
         ready(next->waiting[count]))
    ++count;
  next->used = true;
  backend_.push_range(node(id).task.label.name);
  try {
    issue(*next, count);
  } catch (...) {
    inbox_.fail(current_error_in(node(id).task.label));
  }
  backend_.pop_range();
  return node(id).issued;
}

/// Issues the first `count` tasks that wait for that stream.
void Executor::issue(Queue& queue, std::size_t count) {
  const StreamHandle stream = handle_of(*queue.stream);
  // The issuer watches the last task of each chunk, to retire it.
  if (!queue.in_flight.empty()) {
    Node& before = node(queue.in_flight.back());
    if (!before.event && before.task.label.chunk != node(queue.waiting.front()).task.label.chunk)
      record(before);
  }
  batch_.clear();
  bool internal = true;
  for (const TaskId id : queue.waiting | std::views::take(count)) {
    for (const TaskId other : node(id).waits) {
      if (other >= first_ && !node(other).ended)
        backend_.wait(stream, handle_of(*node(with_event(other)).event));
    }
    if (count > 1) batch_.push_back(std::get<CopyWork>(node(id).task.work).copy);
    internal &= node(id).internal;
  }

  Node& last = node(queue.waiting[count - 1]);
  count > 1 ? backend_.copy_batch(stream, batch_) : call(last);
  if (!internal) record(last);
  for (; count-- > 0; queue.waiting.pop_front()) {
    node(queue.waiting.front()).issued = true;
    queue.in_flight.push_back(queue.waiting.front());
  }
}

void Executor::call(Node& task) {
  const StreamHandle stream = handle_of(*queues_[*task.stream].stream);
  const auto* const copy = std::get_if<CopyWork>(&task.task.work);
  const auto enqueue = [&] { copy != nullptr ? backend_.copy(stream, copy->copy) : launch(task); };
  if (!task.operation) return enqueue();
  recorder_->time(task.operation, stream, enqueue);
  if (task.task.amend) recorder_->amend(*task.operation, task.task.amend);
}

void Executor::record(Node& task) {
  const StreamHandle stream = handle_of(*queues_[*task.stream].stream);
  if (!task.event) task.event = execution_.on(stream.device).take_event();
  backend_.record(stream, handle_of(*task.event));
}

/// The first task, from this one on along its stream, that has an event. If none has, the latest
/// gets one now. This one must have been issued, and not been seen to end.
TaskId Executor::with_event(TaskId id) {
  if (node(id).event) return id;
  const std::deque<TaskId>& in_flight = queues_[*node(id).stream].in_flight;
  const auto found = std::find_if(std::ranges::lower_bound(in_flight, id), in_flight.end(),
                                  [&](TaskId later) { return node(later).event.has_value(); });
  if (found != in_flight.end()) return *found;
  record(node(in_flight.back()));
  return in_flight.back();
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
    DeviceState& on = execution_.on(stream.device().index());
    Event event = on.take_event();
    backend_.record(handle_of(Stream::default_stream(stream.device())), handle_of(event));
    on.give_back(std::move(event));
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
    TaskId last = *watched;
    try {
      polling_ = true;
      last = with_event(last);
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
