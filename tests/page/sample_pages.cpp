// Writes the files that page.test.js opens into the current folder. Their numbers are made up.
#include <fstream>

#include <sluice/report/comparison.hpp>
#include <sluice/report/dot.hpp>
#include <sluice/report/page.hpp>
#include <sluice/report/sweep.hpp>
#include <sluice/report/timeline.hpp>

#include "core/report/results.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

Page ordinary_page() {
  Page::HeatMap map{.row_title = "chunk",
                    .column_title = "streams",
                    .rows = {"1 MiB", "8 MiB", "48 MiB"},
                    .columns = {"1", "2", "4", "engines"},
                    .cells = {{{31, 30}, {22, 21}, {15.5, 15}, {13.1, 13}},
                              {{25, 24.6}, {14.2, 14}, {11, 10.9}, {9.6, 9.5, true}},
                              {{24.2, 24}, {13, 13.3}, {}, {10.1, 10}}}};
  return {.title = "blur",
          .notes = {"384 MiB in and out, in 8 chunks on a stream per engine"},
          .traces = {{"baseline", in_turn(8)}, {"overlap", overlapped(8)}},
          .table = {{"run", "median", "speedup"},
                    {{"sync-pinned", "24.0 ms", "1.00"}, {"overlap-pinned", "10.0 ms", "2.40"}}},
          .findings = {{"Filling and draining the pipeline leaves engines idle.", 2,
                        "Use smaller chunks."}},
          .heat_map = std::move(map)};
}

Page hostile_page() {
  return {.title = hostile,
          .notes = {hostile},
          .traces = {{hostile, hostile_trace()}},
          .table = {{hostile, hostile}, {{hostile, hostile}}},
          .findings = {{hostile, 1, hostile, hostile, hostile}},
          .heat_map = {{hostile,
                        hostile,
                        {hostile},
                        {hostile},
                        {{{1, 1, true}}},
                        hostile,
                        {{hostile, {}, hostile}}}},
          .verdict = hostile,
          .sections = {{hostile, "first\n" + hostile}},
          .summary = {hostile},
          .timeline_note = hostile,
          .facts = {{hostile, hostile}}};
}

/// Two streams upload at once, so the second queues for the engine.
Trace queued() {
  Trace trace = streams({"a", "b"});
  add(trace, {.kind = Kind::upload, .lane = 1, .name = "first", .time = {0, 1}});
  add(trace, {.kind = Kind::upload, .lane = 2, .name = "second", .time = {1, 2}});
  add(trace, {.kind = Kind::upload, .lane = 1, .name = "late", .time = {3, 4}, .call = {2.9, 3}});
  return trace;
}

/// As a measured run's: the planner's waits have no length, and an output's name ends in a number.
Trace planned() {
  Trace trace = overlapped(2);
  for (Operation& operation : trace.operations) {
    if (operation.kind == Kind::download) operation.name = "output 0";
  }
  add(trace, {.kind = Kind::host_wait, .after = {4}, .time = {3, 3}, .by_planner = true});
  return trace;
}

std::ofstream open(const char* name) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(name);
  return file;
}

}  // namespace

int main() {
  const auto write = [](const char* name, const Page& page) {
    auto file = open(name);
    write_html(file, page);
  };
  write("ordinary.html", ordinary_page());
  write("hostile.html", hostile_page());
  write("bench.html", page_of(comparison_of(20, 20, {pageable_finding()})));
  write("sweep.html", page_of(sweep_of(about(2.4))));
  write("wide-sweep.html", page_of(sweep_of(about(2.4), {1, 2, 3, 4, 5, 6, 7, 8, 12, 16})));
  write("planned.html", {.traces = {{"", planned()}}});
  write("captured.html", {.traces = {{"", captured_program()}}});
  write("mixed.html", {.traces = {{"", mixed()}}});
  write("queued.html", {.traces = {{"", queued()}}});
  write("empty.html", {.traces = {{"empty", streams({})}, {"instant", in_turn(0)}}});
  write("no-trace.html", {.heat_map = ordinary_page().heat_map});
  // 100,002 bars, and the waits between them.
  write("large.html", {.traces = {{"large", overlapped(33'334)}}});

  auto picture = open("hostile.svg");
  write_svg(picture, Timeline{hostile_trace(), {.title = hostile}});
  auto graph = open("hostile.dot");
  write_dot(graph, hostile_trace(), {.title = hostile});
}
