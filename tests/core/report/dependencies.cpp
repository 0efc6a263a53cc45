#include "report/dependencies.hpp"

#include "core/report/samples.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;
using report::dependencies_of;
using report::Dependency;
using Dependencies = std::vector<Dependency>;

TEST_CASE("a wait becomes an event edge into the next task") {
  const auto edges = dependencies_of(overlapped(2));
  CHECK(edges[0].empty());
  CHECK(edges[1].empty());
  CHECK(edges[2] == Dependencies{{0, Dependency::Kind::event}});
  CHECK(edges[7] == Dependencies{{5, Dependency::Kind::event}, {2, Dependency::Kind::order}});
}

TEST_CASE("an event stands for the work before its record") {
  Trace trace = streams({"a", "b"});
  const auto first = add(trace, {.lane = 1});
  const auto record = add(trace, {.kind = Kind::record, .lane = 1});
  const auto later = add(trace, {.lane = 1});
  add(trace, {.kind = Kind::wait, .lane = 2, .after = {record}});
  add(trace, {.kind = Kind::wait, .lane = 2});
  const auto waiter = add(trace, {.lane = 2});
  const auto edges = dependencies_of(trace);
  CHECK(edges[later] == Dependencies{{first, Dependency::Kind::order}});
  CHECK(edges[waiter] == Dependencies{{first, Dependency::Kind::event}});
}

TEST_CASE("the host's edges come from every worker, and lead into its own wait") {
  const auto edges = dependencies_of(mixed());
  CHECK(edges[1].empty());
  CHECK(edges[3] == Dependencies{{2, Dependency::Kind::host},
                                 {1, Dependency::Kind::host},
                                 {0, Dependency::Kind::host}});
  CHECK(edges[6] == Dependencies{{5, Dependency::Kind::host}});
}

TEST_CASE("the planner's window gives no edge") {
  Trace trace = overlapped(1);
  add(trace, {.kind = Kind::host_wait, .after = {0, 2, 4}, .by_planner = true});
  const auto next = add(trace, {.kind = Kind::upload, .lane = 1});
  CHECK(dependencies_of(trace)[next] == Dependencies{{0, Dependency::Kind::order}});
}

TEST_CASE("taking turns with the default stream is named") {
  Trace trace = streams({"default", "blocking"});
  trace.lanes[1].kind = Lane::Kind::default_stream;
  trace.lanes[2].kind = Lane::Kind::blocking_stream;
  add(trace, {.lane = 2});
  add(trace, {.lane = 1});
  CHECK(dependencies_of(trace)[1] == Dependencies{{0, Dependency::Kind::implicit}});
}
