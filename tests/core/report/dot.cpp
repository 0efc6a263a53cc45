#include <sluice/report/dot.hpp>

#include "core/report/samples.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

std::string dot(const Trace& trace, const DotOptions& options = {}) {
  return written([&](auto& out) { write_dot(out, trace, options); });
}

}  // namespace

TEST_CASE("an untimed trace gives tasks by lane, and edges by kind") {
  Trace trace = overlapped(2);
  trace.times = Trace::Times::none;
  const auto graph = dot(trace);
  CHECK(occurrences(graph, "subgraph cluster_") == 3);
  CHECK(occurrences(graph, "fillcolor") == 6);
  CHECK(occurrences(graph, R"(t5 [label="image [1]\nupload, 48 MiB")") == 1);
  CHECK(occurrences(graph, " -> ") == 7);
  CHECK(occurrences(graph, "style=dashed") == 4);
  CHECK(occurrences(graph, R"(label="solid: stream order, dashed: event\l")") == 1);
  CHECK(occurrences(dot(mixed()), "style=dotted") == 4);
}

TEST_CASE("a graph with times says that they are simulated") {
  const auto graph = dot(in_turn(4));
  CHECK(occurrences(graph, "kernel, 4.00 ms") == 1);
  CHECK(occurrences(graph, "times simulated for h200") == 1);
}

TEST_CASE("a long graph is cut, and says by how much") {
  Trace trace = overlapped(1000);
  trace.dropped = 5;
  const auto graph = dot(trace, {.most_tasks = 6});
  CHECK(occurrences(graph, "fillcolor") == 6);
  CHECK(occurrences(graph, " -> ") == 7);
  CHECK(occurrences(graph, "the first 6 of 3000 tasks; the other 2994 are left out") == 1);
  CHECK(occurrences(graph, "lacks the last 5 operations") == 1);
  CHECK(occurrences(dot(overlapped(2), {.most_tasks = 6}), "left out") == 0);
}

TEST_CASE("hostile names stay inside their labels") {
  const auto graph = dot(hostile_trace(), {.title = hostile});
  const auto plain = dot(overlapped(2));
  CHECK(occurrences(graph, "\n") == occurrences(plain, "\n"));
  CHECK(occurrences(graph, "\"") - occurrences(graph, "\\\"") == occurrences(plain, "\""));
  CHECK(graph.find_first_of("\x1b\xff") == std::string::npos);
}
