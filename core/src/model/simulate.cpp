#include <sluice/model/simulate.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <queue>
#include <set>
#include <tuple>

#include <sluice/error.hpp>
#include <sluice/trace/order.hpp>

#include "model/clock.hpp"
#include "model/costs.hpp"

namespace sluice {
namespace {

using namespace detail;
using Kind = Operation::Kind;

bool is_packed(const Operation& operation) { return operation.unpacked_bytes != 0; }

/// An operation is issued by the issuer, dispatched from its hardware queue once its predecessors
/// have ended, and served by an engine. One on a host thread or the issuer skips the queue.
class Simulation {
 public:
  Simulation(Trace& trace, const Profile& profile)
      : trace_(trace),
        profile_(profile),
        clock_(profile, count_devices(trace)),
        states_(trace.operations.size()),
        engines_(count_devices(trace) * engines_per_device),
        workers_(std::max(1U, trace.workers)) {
    connect();
  }

  void run() {
    for (auto& [lane, issuer] : issuers_) read_on(issuer);
    clock_.run();
  }

 private:
  using Queue = std::deque<OperationId>;
  struct Edge {
    OperationId to;
    double delay_us;
    /// The host must see the end before it issues `to`; otherwise the device does the waiting.
    bool by_host;
  };
  struct State {
    std::vector<Edge> edges;
    /// How many things must still happen before the operation's call. One is that the program
    /// reaches it.
    int before_call = 1;
    /// How many must still happen before it starts. One is its call.
    int before_start = 1;
    int pieces = 0;
    /// How long more urgent kernels have taken its place.
    double displaced_ms = 0;
    /// Its hardware queue, if it is on a stream.
    Queue* queue = nullptr;
  };
  struct Issuer {
    /// Its operations that the program has not reached yet.
    Queue program;
    std::priority_queue<OperationId, std::vector<OperationId>, std::greater<>> callable;
    bool busy = false;
  };

  Operation& operation(OperationId id) { return trace_.operations[id]; }
  const Lane& lane(OperationId id) { return trace_.lanes[operation(id).lane]; }
  bool on_stream(OperationId id) { return is_stream(lane(id).kind); }
  bool on_issuer(OperationId id) { return lane(id).kind == Lane::Kind::issuer; }

  Issuer& issuer_of(OperationId id) { return issuers_[issuing_lane(trace_, id)]; }

  Servers& server_for(OperationId id, Engine engine) {
    return engines_[engine_index(lane(id).device, engine)];
  }

  /// What a copy takes beyond its latency and its bytes.
  double delay_ms(OperationId id, Engine engine) {
    if (engine == Engine::compute) return 0;
    if (is_packed(operation(id))) return profile_.widen_delay_us * ms_per_us;
    const Engine opposite = engine == Engine::upload ? Engine::download : Engine::upload;
    return server_for(id, opposite).full() ? profile_.duplex_delay_us * ms_per_us : 0;
  }

  void connect() {
    const auto before = predecessors(trace_);
    std::vector<std::optional<Engine>> last_engine(trace_.lanes.size());
    std::vector<std::size_t> streams_seen(count_devices(trace_));
    std::vector<std::optional<std::size_t>> turn_of_lane(trace_.lanes.size());
    for (OperationId id = 0; id < before.size(); ++id) {
      const Operation& own = operation(id);
      issuer_of(id).program.push_back(id);
      const auto engine = engine_of(own, profile_);
      const bool changes_engine = engine && std::exchange(last_engine[own.lane], engine) != engine;
      for (const OperationId other : before[id]) {
        // `read_on` keeps an issuer's own order, and another issuer holds it up only by name.
        const bool of_another_issuer = on_issuer(id) && operation(other).lane != own.lane &&
                                       std::ranges::count(own.after, other) > 0;
        if (on_issuer(other) && !of_another_issuer) continue;
        Edge edge{.to = id, .delay_us = profile_.wake_us, .by_host = on_stream(id)};
        if (on_stream(id) && on_stream(other) &&
            (own.kind == Kind::wait || std::ranges::count(own.after, other) == 0)) {
          const bool hands_off = changes_engine || operation(other).lane != own.lane;
          edge = {
              .to = id, .delay_us = hands_off ? profile_.handoff_us.value : 0, .by_host = false};
        }
        states_[other].edges.push_back(edge);
        states_[id].before_call += on_stream(id);
        states_[id].before_start += !edge.by_host;
      }
      if (!on_stream(id)) continue;
      // With two copy engines, each engine has queues of its own. A record or a wait goes where its
      // stream's last work went.
      const Engine fed = profile_.copy_engines >= 2
                             ? last_engine[own.lane].value_or(Engine::compute)
                             : Engine::compute;
      auto& turn = turn_of_lane[own.lane];
      if (!turn) turn = streams_seen[lane(id).device]++;
      states_[id].queue =
          &queues_[{lane(id).device, fed, *turn % static_cast<std::size_t>(profile_.queues.value)}];
    }
  }

  /// Takes in the program up to the next operation that stops the issuer.
  void read_on(Issuer& issuer) {
    while (!issuer.program.empty()) {
      const OperationId id = issuer.program.front();
      issuer.program.pop_front();
      may_call(id);
      if (on_issuer(id)) break;
    }
  }

  void may_call(OperationId id) {
    if (--states_[id].before_call > 0) return;
    Issuer& issuer = issuer_of(id);
    issuer.callable.push(id);
    if (!std::exchange(issuer.busy, true)) free_after(0, issuer);
  }

  void free_after(double ms, Issuer& issuer) {
    clock_.after(ms, [this, &issuer] {
      issuer.busy = !issuer.callable.empty();
      if (!issuer.busy) return;
      const OperationId id = issuer.callable.top();
      issuer.callable.pop();
      call(id);
    });
  }

  void call(OperationId id) {
    const double ms = operation(id).kind == Kind::release ? 0 : call_ms(operation(id), profile_);
    operation(id).call = {clock_.now(), clock_.now() + ms};
    clock_.after(ms, [this, id] {
      if (on_stream(id)) {
        states_[id].queue->push_back(id);
        for (const Edge& edge : states_[id].edges) {
          if (!edge.by_host && on_stream(edge.to)) may_call(edge.to);
        }
      }
      may_start(id);
    });
    if (!blocks_in_call(operation(id))) free_after(ms, issuer_of(id));
  }

  void may_start(OperationId id) {
    if (--states_[id].before_start > 0) return;
    if (operation(id).kind == Kind::release) {
      // It frees only once the device is idle.
      return clock_.after(call_ms(operation(id), profile_), [this, id] { end(id); });
    }
    if (on_issuer(id)) return end(id);
    if (!on_stream(id)) return run_on_host(id);
    Queue& queue = *states_[id].queue;
    for (; !queue.empty() && states_[queue.front()].before_start == 0; queue.pop_front()) {
      run_on_device(queue.front());
    }
  }

  void run_on_device(OperationId id) {
    const auto engine = engine_of(operation(id), profile_);
    if (!engine) {
      operation(id).time.start = clock_.now();
      if (operation(id).kind != Kind::host_task) return end(id);
      return clock_.after(operation(id).cost.ms, [this, id] { end(id); });
    }
    Servers& server = server_for(id, *engine);
    const bool computes = engine == Engine::compute;
    // A kernel fetches a packed upload, so that takes a part of the link but holds no copy engine.
    const double share = computes ? operation(id).share : is_packed(operation(id)) ? 0 : 1;
    const Action serve = [this, id, &server, engine, computes, share] {
      Operation& own = operation(id);
      own.time.start = clock_.now();
      if (computes) computing_[lane(id).device].insert(id);
      clock_.after(latency_ms(own, profile_) + delay_ms(id, *engine), [this, id, &server, &own,
                                                                       computes, share] {
        const Action piece_ended = [this, id, &server, share] {
          if (--states_[id].pieces == 0) leave_engine(id, server, share);
        };
        const auto carry = [&](ByteFlow::Path path, std::uint64_t bytes) {
          if (bytes == 0) return;
          ++states_[id].pieces;
          clock_.after({path, static_cast<double>(bytes), lane(id).device, is_pageable_copy(own)},
                       piece_ended);
        };
        states_[id].pieces = 1;
        clock_.after(computes ? compute_ms(own, profile_) : own.cost.ms, piece_ended);
        carry(ByteFlow::Path::up, bytes_up(own));
        carry(ByteFlow::Path::down, bytes_down(own));
      });
    };
    if (computes && server.full() && displace_less_urgent(id)) {
      server.squeeze_in(share);
      return serve();
    }
    server.acquire(serve, share, operation(id).priority);
  }

  /// A GPU gives the room of each block that ends to the most urgent kernel. Blocks are taken to be
  /// short, so that kernel starts at once, and the others end later by the time that it takes from
  /// them. False if those that are as urgent fill the device by themselves.
  bool displace_less_urgent(OperationId id) {
    const Operation& own = operation(id);
    std::vector<OperationId> displaced;
    double room = 1;
    for (const OperationId other : computing_[lane(id).device]) {
      if (operation(other).priority > own.priority) {
        displaced.push_back(other);
      } else {
        room -= operation(other).share;
      }
    }
    if (displaced.empty() || room <= 0) return false;
    for (const OperationId other : displaced)
      states_[other].displaced_ms += compute_ms(own, profile_) * own.share;
    return true;
  }

  void leave_engine(OperationId id, Servers& server, double share) {
    if (const double ms = std::exchange(states_[id].displaced_ms, 0); ms > 0)
      return clock_.after(ms, [this, id, &server, share] { leave_engine(id, server, share); });
    computing_[lane(id).device].erase(id);
    server.release(share);
    end(id);
  }

  void run_on_host(OperationId id) {
    Operation& own = operation(id);
    const bool pooled = lane(id).kind == Lane::Kind::workers;
    const auto parts = pooled ? std::max(1U, std::min(own.parts, trace_.workers)) : 1;
    const Cost& cost = own.cost;
    // A copy reads and writes each byte. What declares no cost is taken to copy its bytes.
    const bool declared = cost.operations + cost.bytes + cost.ms > 0;
    const double copied = (declared ? cost.bytes / 2 : static_cast<double>(own.bytes)) / parts;
    const double arithmetic_ms = ms_at(cost.operations, profile_.thread_giga_operations_s) / parts;
    const double beyond_copy_ms =
        cost.ms / parts + std::max(0.0, arithmetic_ms - ms_at(copied, profile_.thread_copy_gb_s));

    const Action part_ended = [this, id, pooled] {
      if (pooled) workers_.release();
      if (--states_[id].pieces == 0) end(id);
    };
    states_[id].pieces = static_cast<int>(parts);
    for (std::uint32_t part = 0; part < parts; ++part) {
      const Action work = [=, this, &own] {
        if (part == 0) own.time.start = clock_.now();
        clock_.after(beyond_copy_ms, [=, this] {
          clock_.after({.path = ByteFlow::Path::host, .bytes = copied}, part_ended);
        });
      };
      pooled ? workers_.acquire(work) : work();
    }
  }

  void end(OperationId id) {
    Operation& own = operation(id);
    own.time.end = clock_.now();
    if (on_issuer(id) || blocks_in_call(own)) own.call.end = own.time.end;
    if (blocks_in_call(own)) free_after(0, issuer_of(id));
    if (on_issuer(id)) {
      own.time = own.call;
      read_on(issuer_of(id));
    }
    for (const Edge& edge : states_[id].edges) {
      clock_.after(edge.delay_us * ms_per_us,
                   [this, &edge] { edge.by_host ? may_call(edge.to) : may_start(edge.to); });
    }
  }

  Trace& trace_;
  const Profile& profile_;
  Clock clock_;
  std::vector<State> states_;
  std::map<std::tuple<std::uint32_t, Engine, std::size_t>, Queue> queues_;
  std::vector<Servers> engines_;
  /// By device, what is running on its compute engine.
  std::map<std::uint32_t, std::set<OperationId>> computing_;
  Servers workers_;
  /// By lane.
  std::map<std::uint32_t, Issuer> issuers_;
};

void check_costs(const Trace& trace) {
  for (const Operation& operation : trace.operations) {
    if (!(operation.share > 0 && operation.share <= 1)) {
      throw InputError(fmt::format("the share of \"{}\" is {}; make it above 0 and at most 1",
                                   operation.name, operation.share));
    }
    for (const double part : {operation.cost.operations, operation.cost.bytes, operation.cost.ms,
                              operation.call_ms.value_or(0)}) {
      if (part >= 0 && std::isfinite(part)) continue;
      throw InputError(fmt::format("the cost of \"{}\" holds {}; make it finite and not negative",
                                   operation.name, part));
    }
  }
}

}  // namespace

Trace simulate(Trace trace, const Profile& profile) {
  profile.check();
  check_costs(trace);
  Simulation(trace, profile).run();
  trace.times = Trace::Times::simulated;
  trace.device = profile.name;
  return trace;
}

}  // namespace sluice
