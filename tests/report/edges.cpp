#include "report/edges.hpp"

#include "report/samples.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;
using report::Edge;
using report::edges_into;
using Edges = std::vector<Edge>;

TEST_CASE("a wait becomes an event edge into the next task") {
  const auto edges = edges_into(overlapped(2));
  CHECK(edges[0].empty());
  CHECK(edges[1].empty());
  CHECK(edges[2] == Edges{{0, Edge::Kind::event}});
  CHECK(edges[7] == Edges{{5, Edge::Kind::event}, {2, Edge::Kind::order}});
}

TEST_CASE("an event stands for the work before its record") {
  Trace trace = streams({"a", "b"});
  const auto first = add(trace, {.lane = 1});
  const auto record = add(trace, {.kind = Kind::record, .lane = 1});
  const auto later = add(trace, {.lane = 1});
  add(trace, {.kind = Kind::wait, .lane = 2, .after = {record}});
  add(trace, {.kind = Kind::wait, .lane = 2});
  const auto waiter = add(trace, {.lane = 2});
  const auto edges = edges_into(trace);
  CHECK(edges[later] == Edges{{first, Edge::Kind::order}});
  CHECK(edges[waiter] == Edges{{first, Edge::Kind::event}});
}

TEST_CASE("the host's edges come from every worker, and lead into its own wait") {
  const auto edges = edges_into(mixed());
  CHECK(edges[1].empty());
  CHECK(edges[3] == Edges{{2, Edge::Kind::host}, {1, Edge::Kind::host}, {0, Edge::Kind::host}});
  CHECK(edges[6] == Edges{{5, Edge::Kind::host}});
}

TEST_CASE("the planner's window gives no edge") {
  Trace trace = overlapped(1);
  add(trace, {.kind = Kind::host_wait, .after = {0, 2, 4}});
  const auto next = add(trace, {.kind = Kind::upload, .lane = 1});
  CHECK(edges_into(trace)[next] == Edges{{0, Edge::Kind::order}});
}

TEST_CASE("taking turns with the default stream is named") {
  Trace trace = streams({"default", "blocking"});
  trace.lanes[1].kind = Lane::Kind::default_stream;
  trace.lanes[2].kind = Lane::Kind::blocking_stream;
  add(trace, {.lane = 2});
  add(trace, {.lane = 1});
  CHECK(edges_into(trace)[1] == Edges{{0, Edge::Kind::implicit}});
}
