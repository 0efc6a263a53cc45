// The parts of a page that state an answer.
#include <doctest/doctest.h>

#include <sstream>

#include <sluice/sluice.hpp>

TEST_CASE("a page with a verdict and sections") {
  using sluice::Page;
  const Page::HeatMap::Extra extra{.label = "label", .cell = {.measured_ms = 1}, .text = "about"};
  const Page page{.findings = {Page::Finding{.title = "its title", .gain = "its gain"}},
                  .heat_map = Page::HeatMap{.extras = {extra}},
                  .verdict = "the verdict",
                  .sections = {Page::Section{.heading = "a heading", .text = "its text"}},
                  .summary = {"a summary"},
                  .timeline_note = "a note",
                  .facts = {{"a fact", "its value"}}};
  std::ostringstream html;
  write_html(html, page);
  for (const char* part : {"the verdict", "its title", "its gain", "its text", "its value"})
    CHECK(html.str().find(part) != std::string::npos);
}
