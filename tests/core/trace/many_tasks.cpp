// The race checker where many operations are in flight together: its answers, and its work.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <random>
#include <set>

#include <sluice/trace/order.hpp>

#include "support/traces.hpp"
#include "trace/race_search.hpp"

namespace sluice::test {
namespace {

enum class Spread { four_streams, workers, stream_each };

/// Rounds in which many tasks each write a piece of an array, and as many then read all of it.
struct Rounds : HandTrace {
  /// With `host_joins` the issuer waits for each round, and otherwise only a stream does.
  Rounds(Spread how, bool host_joins, std::uint64_t tasks) : spread(how) {
    const std::uint32_t joining = host_joins ? 0 : lane("join");
    std::vector<OperationId> last_join;
    for (const bool writes : {true, false, true, false}) {
      Operation join{.kind = host_joins ? Operation::Kind::host_wait : Operation::Kind::wait,
                     .lane = joining};
      for (std::uint64_t i = 0; i < tasks; ++i) {
        const auto access = writes ? TracedAccess{8 * i, 8, true} : TracedAccess{0, 8 * tasks};
        join.after.push_back(add({.lane = lane_of(i), .accesses = {access}, .after = last_join}));
      }
      joins.push_back(add(join));
      last_join = {joins.back()};
    }
  }

  std::uint32_t lane_of(std::uint64_t task) {
    if (spread == Spread::stream_each) return lane("scoped", Lane::Kind::blocking_stream);
    return spread == Spread::workers ? pool : streams[task % streams.size()];
  }

  Spread spread;
  std::uint32_t pool = lane("workers", Lane::Kind::workers);
  std::array<std::uint32_t, 4> streams{lane("a"), lane("b"), lane("c"), lane("d")};
  std::vector<OperationId> joins;
};

constexpr OperationId tangle_size = 300;
constexpr std::uint64_t tangle_bytes = 48;

/// Random tasks on many lanes. A few wait for dozens of others, and the issuer seldom waits.
HandTrace tangle(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t n) { return static_cast<std::uint32_t>(random() % n); };
  HandTrace trace;
  const std::uint32_t pool = trace.lane("workers", Lane::Kind::workers);
  for (int i = 0; i < 40; ++i) trace.lane("stream");
  for (OperationId id = 0; id < tangle_size; ++id) {
    Operation task{.lane = below(2) == 0 ? pool : below(trace.lanes.size())};
    const std::uint32_t edges = id == 0 ? 0 : below(12) == 0 ? 60 : below(3);
    for (std::uint32_t i = 0; i < edges; ++i)
      task.after.push_back(id - 1 - below(std::min(id, 90U)));
    const std::uint64_t address = below(tangle_bytes);
    const bool writes = below(3) == 0;
    const std::uint64_t bytes = writes && below(8) != 0 ? 1 : below(tangle_bytes - address + 1);
    task.accesses = {{address, bytes, writes}};
    trace.add(task);
  }
  return trace;
}

}  // namespace

TEST_CASE("among many tasks in flight, the order and the races are those of a plain table") {
  using Pairs = std::set<std::pair<OperationId, OperationId>>;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const HandTrace trace = tangle(seed);
    const auto parents = predecessors(trace);
    const HappensBefore ordered(trace);
    std::vector<std::bitset<tangle_size>> ancestors(tangle_size);
    // For each byte, its last writer and then the readers since.
    std::vector<std::vector<OperationId>> users(tangle_bytes);
    Pairs expected;
    int wrong_orders = 0;
    for (OperationId id = 0; id < tangle_size; ++id) {
      for (const OperationId parent : parents[id]) (ancestors[id] |= ancestors[parent]).set(parent);
      for (OperationId other = 0; other < id; ++other)
        wrong_orders += ordered(other, id) != ancestors[id][other];

      const TracedAccess access = trace.operations[id].accesses[0];
      for (auto byte = access.address; byte < access.address + access.bytes; ++byte) {
        for (const OperationId other : users[byte]) {
          const bool clash = access.writes || trace.operations[other].accesses[0].writes;
          if (clash && !ancestors[id][other]) expected.emplace(other, id);
        }
        if (access.writes) users[byte].clear();
        users[byte].push_back(id);
      }
    }
    Pairs found;
    for (const Race& race : find_races(trace)) found.emplace(race.earlier.id, race.later.id);
    CAPTURE(seed);
    CHECK(wrong_orders == 0);
    CHECK((found == expected));
  }
}

TEST_CASE("ten times as many tasks that read what as many wrote take about ten times the steps") {
  for (const Spread spread : {Spread::four_streams, Spread::workers, Spread::stream_each}) {
    for (const bool host_joins : {true, false}) {
      const auto few = detail::search_for_races(Rounds(spread, host_joins, 200));
      const auto many = detail::search_for_races(Rounds(spread, host_joins, 2000));
      INFO("spread ", int(spread), ", host joins ", host_joins);
      CHECK(many.races.empty());
      // The tree of addresses is deeper, which adds a logarithm.
      CHECK(many.steps < 15 * few.steps);
    }
  }
}

TEST_CASE("so they do where one writer and one reader are not waited for") {
  const auto steps = [](std::uint64_t tasks) {
    Rounds trace(Spread::workers, true, tasks);
    for (const OperationId join : {trace.joins[1], trace.joins[2]})
      trace.operations[join].after.erase(trace.operations[join].after.begin());
    const auto search = detail::search_for_races(trace);
    CHECK(search.races.size() == 2 * tasks);
    return search.steps;
  };
  CHECK(steps(2000) < 15 * steps(200));
}

TEST_CASE("a stream for each piece of work adds no more than its share of edges and steps") {
  const auto work = [](int pieces, bool host_waits) {
    HandTrace trace;
    std::vector<OperationId> last;
    for (int i = 0; i < pieces; ++i) {
      last = {trace.add({.lane = trace.lane("scoped"), .accesses = {{0, 8, true}}, .after = last})};
      if (host_waits) trace.add({.kind = Operation::Kind::device_wait});
    }
    std::uint64_t total = detail::search_for_races(trace).steps;
    for (const auto& parents : predecessors(trace)) total += parents.size();
    return total;
  };
  for (const bool host_waits : {true, false})
    CHECK(work(2000, host_waits) < 11 * work(200, host_waits));
}

}  // namespace sluice::test
