// Each call becomes one operation or a few, by the rules that CUDA documents for that call. What a
// thread does between two calls is not seen, and becomes an operation on that thread's own lane.

#include "capture/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include <sluice/trace/order.hpp>

#include "capture/allocations.hpp"
#include "capture/kernel_accesses.hpp"
#include "capture/limits.hpp"
#include "capture/signatures.hpp"
#include "capture/streams.hpp"

namespace sluice::capture {
namespace {

using Kind = Operation::Kind;

/// A shorter time between two calls counts as part of the second. Before a *first call*, which is
/// the first from its site and of its kernel, the runtime looks up code and the tracer finds the
/// site.
constexpr double shortest_host_code_ms = 0.05;
constexpr double shortest_host_code_before_first_call_ms = 0.3;
/// How much of a call that also waits or loads is taken to be the issuing of its work.
constexpr double issuing_ms = 0.005;
/// A first call is setting something up if it takes longer than this.
constexpr double longest_plain_call_ms = 0.02;
/// A device runs no more work at once than this.
constexpr std::size_t most_branches = 128;

/// The device's clock is only roughly matched to the host's. This moves all work later, if that is
/// needed for none to start before its call.
void align_clocks(ProcessLog& log) {
  double early_ms = 0;
  for (const Call& call : log.calls) {
    const auto found = log.work.find(call.id);
    if (found == log.work.end()) continue;
    for (const Work& work : found->second)
      early_ms = std::max(early_ms, call.time.start - work.time.start);
  }
  for (auto& [id, all] : log.work) {
    for (Work& work : all) work.time = {work.time.start + early_ms, work.time.end + early_ms};
    std::ranges::sort(all, {}, [](const Work& work) { return work.time.start; });
  }
}

class Importer {
 public:
  explicit Importer(ProcessLog& log) : log_(log) {
    for (const auto& [number, name] : log.kernels)
      kernels_[number] = {name.ends_with(')') ? short_name(name) : name, parameters_of(name)};
  }

  CapturedProcess run() && {
    for (const Call& call : log_.calls) add_call(call);
    guesses_.drop_base_addresses(trace_);
    mark_set_up(trace_, origins_);
    measure_costs(trace_);

    const auto first = std::ranges::find_if(origins_, &Origin::ran);
    if (first != origins_.end()) {
      const auto end = std::find_if(origins_.rbegin(), origins_.rend(), std::mem_fn(&Origin::ran));
      process_.work = {static_cast<OperationId>(first - origins_.begin()),
                       static_cast<OperationId>(end.base() - origins_.begin())};
      process_.phases = find_phases(trace_, origins_, log_);
      trace_.device = log_.gpus[trace_.operations[process_.work.first].device].name;
    }
    add_notes();
    return std::move(process_);
  }

 private:
  struct Kernel {
    std::string name;
    std::vector<std::string> parameters;
  };

  void add_call(const Call& call) {
    call_ = &call;
    issuer_ = streams_.thread_lane(call);
    if (streams_.goes_into_graph(call)) return;
    if (call.kind == Call::Kind::signal || call.kind == Call::Kind::other) {
      ++not_modelled_[log_.sites[call.site].api];
      process_.has_unseen_order |= call.kind == Call::Kind::signal;
      return;
    }
    is_first_call_ = seen_.emplace(call.site, call.kernel).second;
    if (call.kind == Call::Kind::reset) seen_.clear();
    add_host_code();
    switch (call.kind) {
      case Call::Kind::copy:
      case Call::Kind::memset:
      case Call::Kind::launch:
      case Call::Kind::graph_launch:
        return add_work();
      case Call::Kind::host_function:
        ++host_functions_;
        process_.has_unseen_order = true;
        add(on_stream(Kind::host_task));
        return;
      case Call::Kind::record:
        streams_.records[call.events.front()] = add(on_stream(Kind::record));
        return;
      case Call::Kind::stream_wait:
        return add_wait(on_stream(Kind::wait));
      case Call::Kind::host_wait:
        return add_wait(on_thread(Kind::host_wait));
      case Call::Kind::device_wait:
      case Call::Kind::reset:
        add(on_thread(Kind::device_wait));
        return;
      case Call::Kind::create_stream:
        streams_.create(call);
        add(on_thread(Kind::allocate));
        return;
      case Call::Kind::allocate:
        return add_allocation(Memory::device);
      case Call::Kind::allocate_managed:
        has_managed_memory_ = true;
        return add_allocation(Memory::managed);
      case Call::Kind::pin:
        return add_allocation(Memory::pinned);
      case Call::Kind::free:
        return add_release();
      default:
        return add_set_up(call.kind == Call::Kind::start ? "starting CUDA" : "loading code",
                          rest_.end);
    }
  }

  /// An operation of the call in hand, which takes what is left of that call's time up to `end`.
  Operation in_call(Kind kind, std::uint32_t lane, double end) {
    end = std::clamp(end, rest_.start, rest_.end);
    const Interval call{std::exchange(rest_.start, end), end};
    const Site& site = log_.sites[call_->site];
    return {.kind = kind,
            .lane = lane,
            .device = lane == issuer_ ? call_->device : trace_.lanes[lane].device,
            .name = site.api,
            .memory = Memory::device,
            .time = lane == issuer_ ? call : Interval{end, end},
            .call = call,
            .issuer = issuer_,
            .site = site.where};
  }
  Operation on_thread(Kind kind) { return in_call(kind, issuer_, rest_.end); }
  Operation on_stream(Kind kind) { return in_call(kind, streams_.stream_lane(*call_), rest_.end); }

  OperationId add(Operation operation, bool ran = false) {
    const auto id = static_cast<OperationId>(trace_.operations.size());
    if (operation.lane != issuer_) streams_.extend(operation.lane, id);
    trace_.operations.push_back(std::move(operation));
    origins_.push_back({call_->site, ran});
    return id;
  }

  /// Covers the time since the thread's last call, and starts on the call in hand.
  void add_host_code() {
    const auto [last, is_first] = last_return_.try_emplace(issuer_, 0);
    rest_ = {last->second, std::max(last->second, call_->time.end)};
    last->second = rest_.end;
    if (call_->time.start - rest_.start <
        (is_first_call_ ? shortest_host_code_before_first_call_ms : shortest_host_code_ms))
      return;
    Operation code = in_call(Kind::host_access, issuer_, call_->time.start);
    code.name = "host code";
    code.set_up = is_first;
    add(std::move(code));
  }

  void add_set_up(std::string name, double end) {
    Operation operation = in_call(Kind::allocate, issuer_, end);
    operation.name = std::move(name);
    operation.set_up = true;
    add(std::move(operation));
  }

  void add_wait(Operation wait) {
    for (const std::uint64_t event : call_->events) {
      if (streams_.records.contains(event)) wait.after.push_back(streams_.records[event]);
    }
    if (call_->events.empty() && call_->stream) {
      const std::uint32_t lane = streams_.stream_lane(*call_);
      wait.after = streams_.tails(lane);
      streams_.waited_for(lane);
    }
    add(std::move(wait));
  }

  /// Memory from a pool is there only once its stream has come so far, and is gone in the same way.
  void add_turn_of_pool(const TracedAccess& whole) {
    Operation turn = on_stream(Kind::record);
    turn.accesses = {whole};
    add(std::move(turn));
  }

  void add_allocation(Memory memory) {
    Operation operation = on_thread(Kind::allocate);
    operation.bytes = call_->bytes;
    operation.memory = memory;
    // Even a loop that is cured allocates once, and a pool is made by its first allocation.
    operation.set_up = is_first_call_;
    allocations_.add(*call_, memory, fmt::format("{} at {}", operation.name, operation.site));
    add(std::move(operation));
    if (call_->stream) add_turn_of_pool(allocations_.access(call_->address, call_->bytes, true));
  }

  void add_release() {
    const auto* const allocation = allocations_.find(call_->address);
    const TracedAccess whole =
        allocations_.access(call_->address, allocation != nullptr ? allocation->bytes : 0, true);
    // Memory of a pool stays known, so that a later use of it is seen to race with this.
    if (call_->stream) return add_turn_of_pool(whole);
    Operation release = on_thread(Kind::release);
    release.memory = allocations_.memory_at(call_->address);
    if (release.memory == Memory::device) release.device = allocation->device;
    release.accesses = {whole};
    allocations_.remove(call_->address);
    add(std::move(release));
  }

  /// For a call whose record from the device is missing, as when the process was killed.
  Work presumed_work() const {
    const auto on_host = [&](const std::vector<Region>& side) {
      const Memory memory = side.empty() ? Memory::device : allocations_.memory_at(side[0].address);
      return memory == Memory::pageable || memory == Memory::pinned ? std::optional(memory)
                                                                    : std::nullopt;
    };
    Work work{.time = {rest_.end, rest_.end}, .kernel = call_->kernel};
    if (call_->kind == Call::Kind::launch) return work;
    const auto from = on_host(call_->from), to = on_host(call_->to);
    work.kind = to ? Work::Kind::download : from ? Work::Kind::upload : Work::Kind::device_copy;
    work.pageable = (to ? to : from) == Memory::pageable;
    return work;
  }

  void describe(Operation& operation, const Work& work) {
    // A kernel with a block for each multiprocessor counts as filling the device, and so does a
    // copy of this size within the device. A copy to another device needs next to none of it.
    constexpr double filling_bytes = 4 << 20;
    constexpr double least_share = 1e-3;
    double share = 1;
    operation.time = work.time;
    operation.bytes = work.bytes;
    if (work.kind == Work::Kind::upload || work.kind == Work::Kind::download) {
      operation.kind = work.kind == Work::Kind::upload ? Kind::upload : Kind::download;
      operation.memory = work.pageable ? Memory::pageable : Memory::pinned;
    } else if (work.kind == Work::Kind::kernel) {
      operation.kind = Kind::kernel;
      operation.name = kernels_[work.kernel].name;
      share = static_cast<double>(work.blocks) /
              std::max(1.0, static_cast<double>(log_.gpus[work.device].multiprocessors));
    } else {
      operation.kind = Kind::device_copy;
      share = work.kind == Work::Kind::peer_copy ? least_share
                                                 : static_cast<double>(work.bytes) / filling_bytes;
    }
    operation.share = std::clamp(share, least_share, 1.0);
  }

  std::vector<TracedAccess> accesses_of(OperationId id) {
    if (call_->kind == Call::Kind::launch)
      return guesses_.guess(id, *call_, kernels_[call_->kernel].parameters, allocations_);
    std::vector<TracedAccess> accesses;
    allocations_.add_accesses(call_->from, false, accesses);
    allocations_.add_accesses(call_->to, true, accesses);
    return accesses;
  }

  void add_work() {
    std::vector<Work> all;
    if (auto found = log_.work.extract(call_->id)) all = std::move(found.mapped());
    const bool ran = !all.empty();
    untimed_ += !ran;
    graph_launches_ += call_->kind == Call::Kind::graph_launch;
    if (!ran && call_->kind == Call::Kind::graph_launch) {
      add(on_stream(Kind::record));
      return;
    }
    if (!ran) all.push_back(presumed_work());

    const Work& first = all.front();
    const bool on_link = first.kind == Work::Kind::upload || first.kind == Work::Kind::download;
    const bool call_waits = call_->synchronous && call_->kind == Call::Kind::copy && on_link;
    // The synchronous copy between two devices takes turns with all work on both.
    process_.has_unseen_order |= call_->synchronous && first.kind == Work::Kind::peer_copy;
    const bool sets_up =
        is_first_call_ && !call_waits && !first.pageable && rest_.length() > longest_plain_call_ms;
    const char* const set_up = call_->kind == Call::Kind::launch ? "loading code" : "first calls";
    if (sets_up) add_set_up(set_up, std::min(rest_.end, first.time.start) - issuing_ms);

    const std::uint32_t lane = streams_.stream_lane(*call_);
    std::vector<OperationId> earlier;
    if (call_waits) earlier = streams_.tails(lane);
    const bool issues_early = (sets_up && all.size() == 1) || (call_waits && !first.pageable);
    const double issued = issues_early ? rest_.start + issuing_ms : rest_.end;
    const OperationId id = add_branches(all, lane, issued, ran);
    trace_.operations[id].accesses = accesses_of(id);
    if (sets_up && rest_.length() > 0) add_set_up(set_up, rest_.end);
    if (!call_waits) return;

    // A synchronous upload from pageable memory waits for its stream's earlier work, but returns
    // once the data is staged. The upload itself may still be under way.
    Operation wait = on_thread(Kind::host_wait);
    const bool only_stages = first.pageable && first.kind == Work::Kind::upload;
    wait.after = only_stages ? earlier : streams_.tails(lane);
    streams_.waited_for(lane);
    add(std::move(wait));
  }

  /// Adds the work of one call, and returns its first operation. The edges within a graph are not
  /// recorded, so each part is taken to follow the one that ended last before it started. Parts
  /// that ran at once go on branches, which fork from the call's stream and join it again.
  OperationId add_branches(const std::vector<Work>& all, std::uint32_t lane, double issued,
                           bool ran) {
    const auto add_part = [&](const Work& work, std::uint32_t on) {
      Operation operation = in_call(Kind::kernel, on, all.size() == 1 ? issued : work.time.start);
      describe(operation, work);
      return add(std::move(operation), ran);
    };
    if (all.size() == 1) return add_part(all.front(), lane);

    const auto add_edge = [&](std::uint32_t on, OperationId from) {
      if (trace_.operations[from].lane == on) return;
      Operation wait = in_call(Kind::wait, on, rest_.start);
      wait.after = {from};
      add(std::move(wait));
    };
    const auto end_of = [&](OperationId id) { return trace_.operations[id].time.end; };
    const OperationId fork = add(in_call(Kind::record, lane, rest_.start));
    std::vector<OperationId> parts, tails{fork};
    std::multimap<double, OperationId> by_end{{-1, fork}};
    for (const Work& work : all) {
      const OperationId parent = std::prev(by_end.upper_bound(work.time.start))->second;
      auto branch = std::ranges::find(tails, parent);
      if (branch == tails.end()) {
        branch = std::ranges::min_element(tails, {}, end_of);
        if (end_of(*branch) > work.time.start && tails.size() < most_branches)
          branch = tails.insert(tails.end(), fork);
      }
      const auto index = static_cast<std::size_t>(branch - tails.begin());
      const std::uint32_t on = index == 0 ? lane : streams_.branch_lane(lane, index - 1);
      add_edge(on, parent);
      *branch = parts.emplace_back(add_part(work, on));
      by_end.emplace(work.time.end, *branch);
    }
    for (const OperationId tail : tails) add_edge(lane, tail);
    add(in_call(Kind::record, lane, issued));
    return parts.front();
  }

  void add_notes() {
    const auto note_if = [&](bool applies, std::string text) {
      if (applies) process_.notes.push_back(std::move(text));
    };
    note_if(!log_.refusal.empty(),
            fmt::format("CUPTI would not trace this process ({}); it serves one tool at a time, so "
                        "run it under no other profiler",
                        log_.refusal));
    note_if(
        log_.left_out > 0,
        fmt::format("a capture holds at most {} calls of a process, so the last {} are left out",
                    most_calls, log_.left_out));
    note_if(
        untimed_ > 0,
        fmt::format("the device reported no times for {} of the calls, as happens when a process "
                    "ends abruptly; they are only checked for races",
                    untimed_));
    std::vector<std::string> others;
    others.reserve(not_modelled_.size() + 1);
    for (const auto& [api, count] : not_modelled_)
      others.push_back(fmt::format("{} {}", count, api));
    if (log_.left_out == 0 && !log_.work.empty())
      others.push_back(fmt::format("{} other calls that gave a device work", log_.work.size()));
    note_if(!others.empty(), fmt::format("not modelled: {}", fmt::join(others, ", ")));
    note_if(has_managed_memory_,
            "not modelled: managed memory, whose migrations count as kernel time");
    note_if(host_functions_ > 0,
            fmt::format("the time of host functions ({}) is inferred from the work behind them",
                        host_functions_));
    note_if(graph_launches_ > 0,
            fmt::format("what launches of graphs ({}) touch is not checked for races",
                        graph_launches_));
    note_if(allocations_.shortened_regions() > 0,
            fmt::format("of {} regions with a pitch, only the first row is checked for races",
                        allocations_.shortened_regions()));
    note_if(process_.has_unseen_order,
            "the program may order work in ways that are not seen, so a race is named only if its "
            "two operations really ran out of order");
  }

  ProcessLog& log_;
  CapturedProcess process_{
      .program = log_.program,
      .pid = log_.pid,
      .trace = {.times = Trace::Times::measured, .dropped = log_.left_out, .captured = true},
      .queues = log_.queues == 0
                    ? std::nullopt
                    : std::optional<std::uint32_t>(std::min<std::uint64_t>(log_.queues, 32))};
  Trace& trace_ = process_.trace;
  std::vector<Origin> origins_;
  std::map<std::uint64_t, Kernel> kernels_;
  Streams streams_{trace_.lanes, log_.calls};
  Allocations allocations_{trace_.buffers};
  KernelAccesses guesses_;
  /// By the lane of a thread.
  std::map<std::uint32_t, double> last_return_;
  /// The pairs of a site and a kernel that have made a call since the last reset.
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen_;

  /// The call in hand, whether it is a first call, the lane of its thread, and that part of its
  /// time which no operation has yet.
  const Call* call_ = nullptr;
  bool is_first_call_ = false;
  std::uint32_t issuer_ = 0;
  Interval rest_;

  std::map<std::string, std::uint64_t> not_modelled_;
  std::uint64_t untimed_ = 0;
  std::uint64_t host_functions_ = 0;
  std::uint64_t graph_launches_ = 0;
  bool has_managed_memory_ = false;
};

}  // namespace

CapturedProcess import_process(ProcessLog log) {
  align_clocks(log);
  return Importer(log).run();
}

}  // namespace sluice::capture
