// The part of the executor that turns tasks into calls on streams, and into as few as it can.

#include <algorithm>
#include <ranges>

#include "graph/executor.hpp"
#include "graph/task_errors.hpp"

namespace sluice::detail {
namespace {

/// Bounds how much longer than needed anything waits, where a task has no event of its own.
constexpr std::uint32_t most_internal_in_a_row = 16;
/// The copies for which `cudaMemcpyBatchAsync` is quicker than a call for each.
constexpr std::uint64_t least_batched_bytes = 32_KiB;
constexpr std::uint64_t most_batched_bytes = 1_MiB;

}  // namespace

void Executor::enqueue(TaskId id, const std::vector<TaskId>& earlier) {
  Node& added = node(id);
  // A task gets no event if it clashes only with tasks of its own stream, and writes no new bytes.
  // Chunks use the same buffers in turn, so the next chunks will treat it as it treats the last.
  added.internal = added.task.label.chunk && !dependencies_.wrote_new_bytes() &&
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
}

/// A batch has no order within it, so its copies must not clash. Whatever waits for one of them
/// waits for all, so they must also be short, and of one chunk.
bool Executor::may_join_batch(const Node& task, const std::vector<TaskId>& earlier) {
  const auto suits = [](const Node& one) {
    const auto* const work = std::get_if<CopyWork>(&one.task.work);
    return work != nullptr && work->direct && work->copy.rows == 1 &&
           work->copy.bytes >= least_batched_bytes && work->copy.bytes <= most_batched_bytes;
  };
  const Queue& queue = queues_[*task.stream];
  // A recording times each copy.
  if (queue.waiting.empty() || recorder_ != nullptr || !suits(task)) return false;
  const Node& before = node(queue.waiting.back());
  return suits(before) && before.task.label.chunk == task.task.label.chunk &&
         (earlier.empty() || earlier.front() < queue.batch_first);
}

bool Executor::ready(TaskId id) {
  const auto issued = [&](TaskId other) { return other < nodes_.first() || node(other).issued; };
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
    if (!before.recorded && before.task.label.chunk != node(queue.waiting.front()).task.label.chunk)
      record(before);
  }
  batch_.clear();
  bool internal = true;
  for (const TaskId id : queue.waiting | std::views::take(count)) {
    for (const TaskId other : node(id).waits) {
      if (other >= nodes_.first() && !node(other).ended)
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
  const auto make = [&] { copy != nullptr ? backend_.copy(stream, copy->copy) : launch(task); };
  if (!task.operation) return make();
  recorder_->time(task.operation, stream, queues_[*task.stream].traffic, make);
  if (task.task.amend) recorder_->amend(*task.operation, task.task.amend);
}

void Executor::give_back_event(Node& task) {
  if (task.event) execution_.on(task.event->device().index()).give_back(std::move(*task.event));
  task.event.reset();
}

void Executor::record(Node& task) {
  const StreamHandle stream = handle_of(*queues_[*task.stream].stream);
  if (task.event && task.event->device().index() != stream.device) give_back_event(task);
  if (!task.event) task.event = execution_.on(stream.device).take_event();
  backend_.record(stream, handle_of(*task.event));
  task.recorded = true;
}

/// The first task, from this one on along its stream, that has an event. If none has, the latest
/// gets one now. This one must have been issued, and not been seen to end.
TaskId Executor::with_event(TaskId id) {
  if (node(id).recorded) return id;
  const std::deque<TaskId>& in_flight = queues_[*node(id).stream].in_flight;
  const auto found = std::find_if(std::ranges::lower_bound(in_flight, id), in_flight.end(),
                                  [&](TaskId later) { return node(later).recorded; });
  if (found != in_flight.end()) return *found;
  record(node(in_flight.back()));
  return in_flight.back();
}

/// If the stream's first watched task has ended, gives that task or a later one that has ended too.
std::optional<TaskId> Executor::poll(Queue& queue) {
  const std::deque<TaskId>& tasks = queue.in_flight;
  const auto watched = std::ranges::find_if(tasks, [&](TaskId id) { return node(id).watched; });
  if (watched == tasks.end()) return {};
  polling_ = true;
  const auto done = [&](TaskId id) { return backend_.done(handle_of(*node(id).event)); };
  return naming_errors(node(tasks.front()).task.label, [&]() -> std::optional<TaskId> {
    const TaskId first = with_event(*watched);
    // A query that succeeds costs as much as the call of a copy. Where the issuer is slower than
    // the device, one that looks ahead saves several. The cpu backend would run the work to answer.
    const auto ahead = std::find_if(watched + (tasks.end() - watched) / 2, tasks.end(),
                                    [&](TaskId id) { return id > first && node(id).recorded; });
    if (ahead != tasks.end() && backend_.kind() == Backend::cuda && done(*ahead)) return *ahead;
    return done(first) ? std::optional(first) : std::nullopt;
  });
}

std::function<void()> Executor::guarded(std::function<void()> body, Label label) {
  return [this, body = std::move(body), label = std::move(label)] {
    try {
      if (!inbox_.stopped()) body();
    } catch (...) {
      inbox_.fail(current_error_in(label));
    }
  };
}

void Executor::launch(Node& task) {
  auto& work = std::get<KernelWork>(task.task.work);
  const Stream& stream = *queues_[work.stream].stream;
  if (backend_.kind() == Backend::cpu)
    work.kernel.on_cpu = guarded(std::move(work.kernel.on_cpu), task.task.label);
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

}  // namespace sluice::detail
