#include "pipeline/run/task_feeder.hpp"

#include <algorithm>

#include "pipeline/prepare/chunk_bounds.hpp"

namespace sluice::detail {

TaskFeeder::TaskFeeder(PreparedPipeline& plan, const RunOptions& options)
    : plan_(plan),
      options_(options),
      kept_(plan),
      channels_(plan, kept_),
      sources_(plan),
      residents_(plan, kept_),
      stages_(plan, channels_, residents_),
      copies_(plan, channels_, kept_),
      progress_{.total = plan.analysis.items} {}

Result TaskFeeder::run() {
  plan_.transfers.rewind();
  kept_.begin();
  const bool by_cuda_graph = plan_.cuda_graph.run(
      plan_.executor, [this] { return feed(); }, kept_.state(), options_.progress != nullptr);
  copies_.check_room();
  stages_.finish();
  Result result{items_, chunks_, copies_.finish(plan_.analysis.length.value_or(items_)),
                plan_.analysis.first, by_cuda_graph};
  kept_.commit();
  return result;
}

// A chunk is *open* while its actions are being turned into tasks, *closed* once they all have
// been, and *retired* once those tasks have ended. Each turn of the loop below does the first of
// these that it can:
//
// 1. Advance an open chunk by an action that needs no result. The oldest chunk goes first, which
//    gives the depth-first order.
// 2. Open a chunk, if there are fewer open chunks than slots, and no more closed chunks than slots
//    are still to be retired. The slot's last chunk need not have ended: the new tasks touch the
//    same bytes, so the executor makes them wait.
// 3. Advance a chunk by an action whose result has come: where the lead ended, or how many values a
//    ragged channel has. Only this depends on timing, so it comes last, and the order of tasks
//    repeats from run to run wherever it can.
//
// The loop returns as soon as it has submitted a task, so that the executor issues that at once;
// only a chunk's loads, and its stores, go together, since one call may do for them. It also
// returns where it can do none of the three. That cannot hang: `retire`, `may_step` or `resume` has
// then asked the executor about a task that is still running, and the executor calls again when it
// ends.
bool TaskFeeder::feed() {
  const SettledSchedule& settled = plan_.settled;
  bool more_copies = false;
  for (const TaskId before = plan_.executor.next_id();
       std::exchange(more_copies, false) || plan_.executor.next_id() == before;) {
    while (!open_.empty() && open_.front().next_action == plan_.actions.size()) {
      closed_.push_back({plan_.executor.next_id(), open_.front().end - plan_.analysis.first,
                         open_.front().bytes});
      open_.pop_front();
    }
    OpenChunk* const next = next_ready();
    // Breadth-first swaps steps 1 and 2, until every slot has a chunk whose uploads are submitted.
    const bool opens_first =
        next == nullptr ||
        (settled.layout == Layout::breadth_first && chunks_ % settled.slots() != 0 &&
         plan_.actions[next->next_action].pass != Role::upload);
    if (opens_first && may_open()) {
      if (retire(settled.slots())) {
        open();
        continue;
      }
    } else if (next != nullptr && may_step(*next)) {
      more_copies = copies_twice(*next);
      advance(*next);
      continue;
    }
    if (resume()) continue;
    if (!open_.empty() || items_ != sources_.length()) return false;

    // The last chunk is closed. Progress is reported as chunks retire, so a caller who watches it
    // needs them all retired here.
    if (!std::exchange(all_submitted_, true)) {
      sources_.finish();
      copies_.store_residents(residents_);
    }
    return !options_.progress || retire(0);
  }
  return false;
}

/// The next action of the open chunk at `position`. Null if it has none left, or if the chunk
/// before has not yet got far enough: no chunk overtakes another, which keeps state and sinks in
/// order.
const Action* TaskFeeder::next_action(std::size_t position) const {
  if (open_[position].next_action == plan_.actions.size()) return nullptr;
  const Action& action = plan_.actions[open_[position].next_action];
  return position == 0 || action.follows < open_[position - 1].next_action ? &action : nullptr;
}

/// Whether the chunk's next two actions are copies in the same direction.
bool TaskFeeder::copies_twice(const OpenChunk& chunk) const {
  const auto rest = std::span(plan_.actions).subspan(chunk.next_action);
  return rest.size() > 1 && rest[0].kind == rest[1].kind &&
         (rest[0].kind == Action::Kind::load || rest[0].kind == Action::Kind::store);
}

/// The open chunk whose next action comes first, among those that need no result.
OpenChunk* TaskFeeder::next_ready() {
  const bool by_pass = plan_.settled.layout == Layout::breadth_first;
  OpenChunk* best = nullptr;
  for (std::size_t i = 0; i < open_.size(); ++i) {
    const Action* const action = next_action(i);
    if (action == nullptr || action->waits()) continue;
    if (best == nullptr || (by_pass && action->pass < plan_.actions[best->next_action].pass))
      best = &open_[i];
  }
  return best;
}

/// Moves on one chunk whose result has come, if there is one.
bool TaskFeeder::resume() {
  for (std::size_t i = 0; i < open_.size(); ++i) {
    const Action* const action = next_action(i);
    if (action != nullptr && action->waits() && advance(open_[i])) return true;
  }
  return false;
}

/// A chunk starts where the previous one ends. In a job with a lead, that is known only once the
/// lead has been read for the previous chunk.
bool TaskFeeder::may_open() const {
  const bool last_is_sized = open_.empty() || open_.back().end != 0;
  return last_is_sized && open_.size() < plan_.settled.slots() && items_ != sources_.length();
}

/// Retires the oldest closed chunks until `keep` are left. False if one of them has not ended yet.
bool TaskFeeder::retire(std::size_t keep) {
  for (; closed_.size() > keep; closed_.pop_front()) {
    if (!plan_.executor.retire(closed_.front().end)) return false;
    progress_.items = closed_.front().items;
    progress_.bytes += closed_.front().bytes;
    if (sources_.length()) progress_.total = sources_.length();
    if (options_.progress) options_.progress(progress_);
  }
  return true;
}

/// A chunk may take millions of steps. They are submitted in batches, each once the batch before
/// the last has ended, so that the tasks in flight stay few.
bool TaskFeeder::may_step(const OpenChunk& chunk) {
  constexpr std::uint64_t batch = 256;
  if (!chunk.steps) return true;
  if (steps_ == batch) {
    if (!plan_.executor.retire(before_steps_)) return false;
    if (options_.progress) options_.progress(progress_);
    before_steps_ = plan_.executor.next_id();
    steps_ = 0;
  }
  ++steps_;
  return true;
}

void TaskFeeder::open() {
  OpenChunk& chunk =
      open_.emplace_back(OpenChunk{.index = chunks_++, .first = plan_.analysis.first + items_});
  chunk.previous_first = std::exchange(latest_first_, chunk.first);
  chunk.totals.resize(plan_.analysis.channels.size());
  if (plan_.analysis.lead) return;
  chunk.known_length = *plan_.analysis.length;
  chunk.end = chunk_end(plan_.analysis, plan_.settled, plan_.footprint, chunk.first);
  if (plan_.settled.kept_chunk > plan_.settled.chunk)
    chunk.end = std::max(chunk.end, channels_.kept_end(chunk.first));
  channels_.locate(chunk);
  items_ += chunk.own().size();
}

/// Performs the chunk's next action, or one step of it. False if that needs a result which has not
/// come yet.
bool TaskFeeder::advance(OpenChunk& chunk) {
  if (!perform(plan_.actions[chunk.next_action], chunk)) return false;
  if (chunk.steps || plan_.actions[chunk.next_action++].kind != Action::Kind::size) return true;
  items_ = chunk.end;
  if (chunk.end == chunk.first) {
    // The lead had no more items, so this chunk is empty and is dropped.
    open_.pop_back();
    --chunks_;
  } else {
    channels_.locate(chunk);
  }
  return true;
}

bool TaskFeeder::perform(const Action& action, OpenChunk& chunk) {
  // clang-format off
  switch (action.kind) {
    case Action::Kind::size: return sources_.size(chunk);
    case Action::Kind::count: return stages_.count(action.index, chunk);
    case Action::Kind::read: sources_.read(action.index, chunk); break;
    case Action::Kind::load: copies_.load(action.index, action.side, chunk); break;
    case Action::Kind::move: copies_.move(action.index, action.side, chunk); break;
    case Action::Kind::apply: stages_.apply(action.index, chunk); break;
    case Action::Kind::store: copies_.store(action.index, action.side, chunk); break;
  }
  // clang-format on
  return true;
}

}  // namespace sluice::detail
