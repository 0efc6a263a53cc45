// What the page's script does is tested in a browser, by tests/page/run.
#include <sluice/report/page.hpp>

#include "core/report/samples.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

std::string html(const Page& page) {
  return written([&](auto& out) { write_html(out, page); });
}

std::size_t simulated_tags(const Page& page) {
  return occurrences(html(page), ">simulated</span>");
}

}  // namespace

TEST_CASE("an empty part is left out") {
  CHECK(occurrences(html({}), "<section") == 0);
  CHECK(occurrences(html({.traces = {{"", in_turn(1)}}, .findings = {{.text = "slow"}}}),
                    "<section") == 2);
}

TEST_CASE("the verdict comes first, then the findings, the sections and the timeline") {
  const auto text = html({.notes = {"a note"},
                          .traces = {{"", in_turn(1)}},
                          .table = {{"run"}, {{"a row"}}},
                          .findings = {{.title = "a title", .gain = "a gain"}},
                          .verdict = "a verdict",
                          .sections = {{"Races", "one\n  <two>\n"}, {"Empty", ""}},
                          .timeline_note = "which run"});
  std::size_t at = 0;
  for (const char* part : {">a verdict<", ">a note<", ">a title<", ">a gain<", ">Races<",
                           "\none\n  &#60;two&#62;\n</pre>", ">which run", "<canvas", ">a row<"}) {
    at = text.find(part, at);
    REQUIRE_MESSAGE(at != std::string::npos, std::string(part));
  }
  CHECK(occurrences(text, ">Empty<") == 0);
}

TEST_CASE("the title, the table and the findings say when they are simulated") {
  Page page{.table = {{"run"}, {{"sync"}}}, .findings = {{.text = "slow", .cost_ms = 2}}};
  CHECK(simulated_tags(page) == 0);
  page.traces = {{"", in_turn(1)}};
  CHECK(simulated_tags(page) == 3);
  page.traces[0].trace.times = Trace::Times::measured;
  CHECK(simulated_tags(page) == 0);
  page.simulated = true;
  CHECK(simulated_tags(page) == 3);
}

TEST_CASE("the heat map runs from the fastest cell to twice its time") {
  Page page{.heat_map = {{.rows = {"1 MiB"},
                          .columns = {"1", "2", "4", "8"},
                          .cells = {{{.predicted_ms = 50},
                                     {.predicted_ms = 10, .marked = true},
                                     {.predicted_ms = 14.142},
                                     {}}}}}};
  const auto text = html(page);
  CHECK(occurrences(text, R"(--heat:1.000"><i>50.0 ms)") == 1);
  CHECK(occurrences(text, R"(--heat:0.000" class="marked"><i>10.0 ms)") == 1);
  CHECK(occurrences(text, R"(--heat:0.500"><i>14.1 ms)") == 1);
  CHECK(occurrences(text, ">not run<") == 1);
  CHECK(simulated_tags(page) == 1);

  page.heat_map->cells[0][0].measured_ms = 5;
  CHECK(occurrences(html(page), R"(--heat:0.000"><b>5.00 ms</b><i>50.0 ms)") == 1);
  CHECK(simulated_tags(page) == 0);
}

TEST_CASE("a bad page is refused before anything is written") {
  std::ostringstream out;
  check_error([&] { write_html(out, {.table = {{"a", "b"}, {{"c"}}}}); },
              {"table", "1 entries under 2 labels"});
  check_error([&] { write_html(out, {.heat_map = {{.rows = {"a"}}}}); },
              {"heat map", "0 entries under 1"});
  check_error(
      [&] { write_html(out, {.heat_map = {{.rows = {"a"}, .columns = {"b"}, .cells = {{}}}}}); },
      {"a row of the heat map"});
  check_error([&] { write_html(out, {.traces = {{"", Trace{}}}}); }, {"no times"});
  CHECK(out.str().empty());
}
