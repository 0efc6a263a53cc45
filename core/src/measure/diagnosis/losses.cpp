#include "measure/diagnosis/losses.hpp"

#include <algorithm>
#include <limits>
#include <string_view>
#include <tuple>
#include <utility>

#include <sluice/model/simulate.hpp>
#include <sluice/trace/order.hpp>

namespace sluice::detail {
namespace {

using Kind = Operation::Kind;

History::Step last_step(const History& history) {
  OperationId last = 0;
  for (OperationId id = 0; id < history.trace().operations.size(); ++id) {
    if (is_marker(history[id])) continue;
    if (is_marker(history[last]) || history[id].time.end >= history[last].time.end) last = id;
  }
  return {last};
}

class Accounts {
 public:
  Accounts(const History& history, std::size_t busiest) : history_(history), busiest_(busiest) {}

  void charge(Blame blame, double ms) {
    if (ms <= 0) return;
    const Operation& culprit = history_[blame.operation];
    Loss& loss = by_name_[{blame.cause, culprit.name, culprit.site}];
    if (loss.ms == 0) loss.operation = blame.operation;
    loss.ms += ms;
  }

  /// Follows what `step` waited for, back through a time in which the busiest engine stood idle.
  void charge_gap(Interval gap, History::Step step, bool at_an_end) {
    // The walk goes back step by step, and moves `gap.end` back with it. A step that is at fault by
    // its own length is charged at once. The rest of the time goes to `reason`, the cause that the
    // walk finds for the waiting.
    //
    // Ordinary work on other engines is not at fault. The fault lies with whatever kept that work
    // from overlapping, which may come a little before the gap. So the walk goes on for a few steps
    // beyond the gap's start.
    constexpr int most_steps_beyond = 16;
    std::optional<Blame> reason;
    const auto suspect = [&](const std::optional<Blame>& blame) {
      if (blame && (!reason || reason->cause == Cause::too_few_slots)) reason = blame;
    };
    double unexplained = 0;
    double latencies = 0;
    const auto take_back_to = [&](double ms) {
      const double end = std::exchange(gap.end, std::clamp(ms, gap.start, gap.end));
      return end - gap.end;
    };

    const OperationId waiting = step.id;
    for (int beyond = 0; beyond < most_steps_beyond;) {
      const auto own = own_fault(step);
      const double start = history_.span(step).start;
      if (history_[step.id].set_up) {
        setup_ms_ += take_back_to(start);
      } else if (own) {
        charge(*own, take_back_to(start));
      } else {
        unexplained += take_back_to(start);
      }
      if (own && own->cause != Cause::chunks_too_small && !history_.on_issuer(step.id))
        suspect(own);
      const auto link = history_.before(step);
      if (!link) break;
      suspect(link->blame);
      const double delay_ms = start - link->ms;
      if (step.is_call && link->step.is_call) {
        const bool blocks = delay_ms > history_.longest_call_ms();
        charge({blocks ? Cause::blocked_host : Cause::chunks_too_small, step.id},
               take_back_to(link->ms));
      } else {
        (delay_ms <= history_.slack_ms() ? latencies : unexplained) += take_back_to(link->ms);
      }
      step = link->step;
      if (gap.end > gap.start) continue;
      if (reason || (!step.is_call && history_.engine(step.id) == busiest_)) break;
      ++beyond;
    }
    // The planner's own wait for a slot means nothing to the user, so name what it kept waiting.
    if (reason && reason->cause == Cause::too_few_slots && history_.on_issuer(reason->operation))
      reason->operation = waiting;
    charge(reason.value_or(Blame{Cause::chunks_too_small, waiting}), latencies);
    if (!reason && at_an_end) reason = {Cause::fill_and_drain, waiting};
    if (reason) charge(*reason, unexplained + gap.length());
  }

  /// For a kernel that left room on the device: the fault lies with what kept others from running
  /// beside it, if anything did.
  void charge_room(OperationId id, double ms) {
    constexpr int most_steps = 4;
    auto link = history_.before({id});
    for (int steps = 1; link && !link->blame && steps < most_steps; ++steps)
      link = history_.before(link->step);
    if (link && link->blame) charge(*link->blame, ms);
  }

  double setup_ms() const { return setup_ms_; }

  std::map<Cause, Loss> by_cause() const {
    std::map<Cause, Loss> all;
    std::map<Cause, double> most;
    for (const auto& [key, loss] : by_name_) {
      const Cause cause = std::get<Cause>(key);
      all[cause].ms += loss.ms;
      if (loss.ms > most[cause]) all[cause].operation = loss.operation;
      most[cause] = std::max(most[cause], loss.ms);
    }
    return all;
  }

 private:
  /// Set where a step's own length is the loss.
  std::optional<Blame> own_fault(History::Step step) const {
    const Operation& operation = history_[step.id];
    const auto blame = [&](Cause cause) { return Blame{cause, step.id}; };
    if (is_pageable_copy(operation) && step.is_call == operation.returns_early)
      return blame(Cause::pageable_copies);
    if (step.is_call) {
      const bool blocks = history_.span(step).length() > history_.longest_call_ms();
      return blame(blocks ? Cause::blocked_host : Cause::chunks_too_small);
    }
    switch (operation.kind) {
      case Kind::staging:
        return blame(Cause::slow_staging);
      case Kind::source:
        return blame(Cause::slow_source);
      case Kind::sink:
        return blame(Cause::slow_sink);
      case Kind::host_task:
        return blame(operation.serial ? Cause::serial_stage : Cause::slow_host_stage);
      case Kind::allocate:
      case Kind::release:
      case Kind::host_access:
        return blame(history_.cause_of_stop(step.id));
      default:
        return {};
    }
  }

  const History& history_;
  std::size_t busiest_;
  std::map<std::tuple<Cause, std::string_view, std::string_view>, Loss> by_name_;
  double setup_ms_ = 0;
};

/// What an operation of the busiest engine took beyond its share of the floor.
void charge_work(Accounts& accounts, const History& history, OperationId id) {
  const Operation& operation = history[id];
  const Profile& profile = history.profile();
  const double beyond_link_ms =
      operation.time.length() -
      ms_at(static_cast<double>(bytes_up(operation)), profile.upload_gb_s) -
      ms_at(static_cast<double>(bytes_down(operation)), profile.download_gb_s);
  double overhead_ms = std::min(operation.time.length(), latency_ms(operation, profile));
  if (history.trace().captured) {
    // Its latency lies in the gap before it, but a copy also takes a few microseconds to get going.
    constexpr double longest_start_ms = 0.005;
    const bool copies = operation.kind == Kind::upload || operation.kind == Kind::download;
    overhead_ms = copies ? std::clamp(beyond_link_ms, 0.0, longest_start_ms) : 0;
  }
  accounts.charge({Cause::chunks_too_small, id}, overhead_ms);
  if (is_pageable_copy(operation))
    accounts.charge({Cause::pageable_copies, id}, beyond_link_ms - overhead_ms);
}

/// The compute engine counts as busy while any kernel runs. Where the kernels leave room, that can
/// be longer than the floor, and each kernel has a part in the excess.
void charge_rooms(Accounts& accounts, const History& history,
                  const std::vector<OperationId>& engine, double floor_ms) {
  const auto room_ms = [&](OperationId id) {
    return history[id].time.length() * (1 - history[id].share);
  };
  double all_ms = 0;
  for (const OperationId id : engine) all_ms += room_ms(id);
  const double excess_ms = std::min(busy_ms(history, engine) - floor_ms, all_ms);
  if (excess_ms <= 0) return;
  for (const OperationId id : engine) accounts.charge_room(id, room_ms(id) * excess_ms / all_ms);
}

}  // namespace

double busy_ms(const History& history, const std::vector<OperationId>& engine) {
  double ms = 0;
  for (const OperationId id : engine) ms += history[id].time.length();
  return ms;
}

std::vector<OperationId> critical_path(const History& history) {
  std::vector<OperationId> path;
  for (std::optional link = History::Link{last_step(history)}; link;
       link = history.before(link->step)) {
    if (path.empty() || path.back() != link->step.id) path.push_back(link->step.id);
  }
  std::ranges::reverse(path);
  return path;
}

Losses split_losses(const History& history, double floor_ms) {
  const auto& engines = history.engines();
  const auto busiest = std::ranges::max_element(
      engines, {}, [&](const auto& engine) { return busy_ms(history, engine); });
  Accounts accounts(history, static_cast<std::size_t>(busiest - engines.begin()));

  const Interval whole = extent(history.trace());
  double gap_end = whole.end;
  History::Step waiting = last_step(history);
  double queued_from = std::numeric_limits<double>::infinity();
  const auto charge_gap_from = [&](double start) {
    if (start >= gap_end) return;
    const double blocked = std::clamp(queued_from, start, gap_end);
    accounts.charge({Cause::issue_order, waiting.id}, gap_end - blocked);
    const bool at_an_end = start == whole.start || gap_end == whole.end;
    if (blocked > start) accounts.charge_gap({start, blocked}, waiting, at_an_end);
  };
  for (auto id = busiest->rbegin(); id != busiest->rend(); ++id) {
    charge_gap_from(history[*id].time.end);
    charge_work(accounts, history, *id);
    gap_end = history[*id].time.start;
    waiting = {*id};
    queued_from = std::min(queued_from, history.queued_from(*id));
  }
  charge_gap_from(whole.start);
  charge_rooms(accounts, history, *busiest, floor_ms);

  // Scale the losses down to the time over the floor. They can add up to more, since the floor can
  // be longer than any engine's work: a link is slower when both directions are busy.
  Losses losses{accounts.by_cause(), busiest->size(), accounts.setup_ms()};
  double sum = 0;
  for (const auto& entry : losses.by_cause) sum += entry.second.ms;
  const double excess_ms = whole.length() - losses.setup_ms - floor_ms;
  const double share = sum > 0 ? std::clamp(excess_ms / sum, 0.0, 1.0) : 0;
  for (auto& entry : losses.by_cause) entry.second.ms *= share;
  return losses;
}

}  // namespace sluice::detail
