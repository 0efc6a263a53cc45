#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <vector>

#include "graph/dependency_tracker.hpp"
#include "graph/execution_state.hpp"
#include "graph/inbox.hpp"
#include "graph/placement.hpp"
#include "graph/task_window.hpp"

namespace sluice::detail {

/// Carries out the runs of one plan, one at a time. The thread that calls `begin` is the issuer of
/// that run, and the only one that may call the other members.
///
/// An edge within a stream is the stream's order, and an edge between streams is an event. Any edge
/// to or from a host task holds the later task back until the issuer has seen the earlier one end.
/// Edges depend only on the order of submission, never on timing, so a trace repeats.
///
/// A task is issued before those that will wait for it are known, and an event is recorded after it
/// only if one is likely to. Where that guess was wrong, the next event on its stream serves
/// instead, which is a few tasks later, and never in a later chunk.
class Executor {
 public:
  Executor(ExecutionState& execution, const Placement& placement);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() { release_nodes(); }

  /// Starts a run, whose tasks count from 0.
  void begin(std::stop_source stop);

  void submit(Task&& task);
  TaskId next_id() const { return nodes_.end(); }

  /// Whether a task has ended. If not, `run` calls its `feed` again when the task has ended.
  bool ended(TaskId id);
  /// The same for all tasks before `end`, which are then forgotten.
  bool retire(TaskId end);

  /// Calls `feed`, which submits some tasks, until it returns true, and runs them all. On a failure
  /// or a stop it drains what is in flight, then throws the first error.
  void run(const std::function<bool()>& feed);

  /// Calls `feed` until it returns true, but hands each task to `take` and runs none. To `feed`, a
  /// task has ended as soon as it is submitted. It must come before `run`.
  void intercept(const std::function<bool()>& feed, const std::function<void(Task&&)>& take);
  /// Marks the device's tasks from now on as `Operation::in_cuda_graph`.
  void trace_as_cuda_graph() { as_cuda_graph_ = true; }

  /// A kernel's cpu body runs later, inside whichever call happens to drive the backend. This makes
  /// it fail the run that is under way, and not that call, and do nothing after a stop.
  std::function<void()> guarded(std::function<void()> body, Label label);

  const TaskTally& tally() const { return tally_; }
  const std::stop_token& stop_token() const { return inbox_.token(); }

  /// How often it has looked at an earlier task or its bytes, to find edges and to retire. This
  /// must grow no faster than the number of tasks.
  std::uint64_t looks() const { return looks_ + dependencies_.looks(); }

 private:
  class HostJob;

  /// A vector clock, with a task id for each stream. That stream's tasks with lower ids are known
  /// to end first.
  using Clock = std::vector<TaskId>;

  struct State {
    std::optional<StreamId> stream{};
    /// How many earlier tasks the issuer must still see end before this one may be issued or
    /// started. Each of those lists this task in its `held`.
    std::uint32_t holds = 0;
    Recorder::Id operation{};
    /// No other stream or thread is likely to wait for it.
    bool internal = false;
    /// It is a copy that one call may issue together with the task before it on its stream.
    bool joins_batch = false;
    bool issued = false;
    /// Its `event` has been recorded, just after it.
    bool recorded = false;
    bool watched = false;
    bool ended = false;
  };

  /// A later task uses the node again. `State` is then reset, and the rest keeps its memory.
  struct Node : State {
    Task task;
    Clock clock;
    /// Tasks on other streams, whose events it waits for.
    std::vector<TaskId> waits;
    std::vector<TaskId> held;
    std::optional<Event> event;
  };

  struct Queue {
    const Stream* stream;
    Lane lane;
    StreamTraffic traffic;
    Clock clock{};
    std::deque<TaskId> waiting{};
    std::deque<TaskId> in_flight{};
    /// The first task of the latest batch of copies.
    TaskId batch_first = 0;
    std::uint32_t internal_in_a_row = 0;
    bool used = false;
  };

  /// What must end before the tasks up to `end` can be forgotten: each host task, and the last task
  /// of each stream, unless another of those follows it.
  struct Retirement {
    TaskId end = 0;
    /// Those that have not been seen to end, latest first.
    std::vector<TaskId> pending{};
    std::vector<OperationId> operations{};
    /// The tasks on streams that end no later than those.
    Clock covered{};
  };

  Node& node(TaskId id) { return nodes_[id]; }
  void add_edges(TaskId id, const Accesses& accesses, const std::vector<TaskId>& earlier);
  void watch_before(TaskId end);
  void release_nodes();

  // In stream_calls.cpp.
  void enqueue(TaskId id, const std::vector<TaskId>& earlier);
  bool may_join_batch(const Node& task, const std::vector<TaskId>& earlier);
  bool ready(TaskId id);
  bool issue_next();
  void issue(Queue& queue, std::size_t count);
  void call(Node& task);
  void launch(Node& node);
  void give_back_event(Node& task);
  void record(Node& task);
  TaskId with_event(TaskId id);
  std::optional<TaskId> poll(Queue& queue);

  void start(TaskId id);
  void end(TaskId id);
  bool collect();
  void wait();
  /// Runs one of its own host tasks, if other runs keep all workers from it.
  bool stand_in();
  void drain();

  ExecutionState& execution_;
  BackendInterface& backend_;
  Recorder* recorder_ = nullptr;
  Inbox inbox_;
  DependencyTracker dependencies_;
  std::vector<Queue> queues_;
  /// The tasks that have not been retired. Workers point to them.
  TaskWindow<Node> nodes_;
  std::map<const Workers*, TaskId> last_on_thread_;
  std::uint64_t on_host_ = 0;
  /// Whether the last `collect` left a watched event pending.
  bool polling_ = false;
  /// Whether the last `stand_in` had to run a task.
  bool starved_ = false;
  Retirement retiring_;
  const std::function<void(Task&&)>* interceptor_ = nullptr;
  bool as_cuda_graph_ = false;
  TaskTally tally_;
  /// Kept so that they are allocated once.
  Accesses of_copy_;
  std::vector<Copy> batch_;
  std::uint64_t looks_ = 0;
};

}  // namespace sluice::detail
