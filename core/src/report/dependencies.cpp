#include "report/dependencies.hpp"

#include <algorithm>
#include <tuple>

#include <sluice/trace/order.hpp>

#include "report/activity.hpp"

namespace sluice::report {
namespace {

Dependency::Kind kind_of(const Trace& trace, OperationId from, const Operation& to) {
  const std::uint32_t from_lane = trace.operations[from].lane;
  const Lane::Kind first = trace.lanes[from_lane].kind;
  const Lane::Kind second = trace.lanes[to.lane].kind;
  if (from_lane == to.lane && first != Lane::Kind::workers) return Dependency::Kind::order;
  if (!is_stream(first) || !is_stream(second)) return Dependency::Kind::host;
  if (std::ranges::find(to.after, from) != to.after.end()) {
    return to.kind == Operation::Kind::wait ? Dependency::Kind::event : Dependency::Kind::host;
  }
  const bool by_default =
      first == Lane::Kind::default_stream || second == Lane::Kind::default_stream;
  return by_default ? Dependency::Kind::implicit : Dependency::Kind::host;
}

void keep_last_of_each_lane(const Trace& trace, std::vector<Dependency>& edges) {
  const auto lane = [&](const Dependency& edge) { return trace.operations[edge.from].lane; };
  std::ranges::sort(edges, {}, [&](const Dependency& edge) {
    return std::tuple(lane(edge), ~edge.from, edge.kind);
  });
  const auto implied = std::ranges::unique(edges, [&](const Dependency& a, const Dependency& b) {
    return a.from == b.from ||
           (lane(a) == lane(b) && trace.lanes[lane(a)].kind != Lane::Kind::workers);
  });
  edges.erase(implied.begin(), implied.end());
}

}  // namespace

std::vector<std::vector<Dependency>> dependencies_of(const Trace& trace) {
  const auto before = predecessors(trace);
  const auto shown = [&](OperationId id) { return activity_of(trace.operations[id]).has_value(); };
  std::vector<std::vector<Dependency>> edges(before.size());
  for (OperationId id = 0; id < before.size(); ++id) {
    const Operation& operation = trace.operations[id];
    // The planner's own wait for earlier chunks is left out, since it would tie every task to all
    // those of an earlier chunk.
    if (operation.kind == Operation::Kind::host_wait && !shown(id)) continue;
    for (const OperationId from : before[id]) {
      const Dependency::Kind kind = kind_of(trace, from, operation);
      if (shown(from)) {
        edges[id].push_back({from, kind});
        continue;
      }
      for (const Dependency& earlier : edges[from]) {
        edges[id].push_back({earlier.from, kind == Dependency::Kind::order ? earlier.kind : kind});
      }
    }
    keep_last_of_each_lane(trace, edges[id]);
  }
  for (OperationId id = 0; id < before.size(); ++id) {
    if (!shown(id)) edges[id].clear();
  }
  return edges;
}

}  // namespace sluice::report
