#include <sluice/report/comparison.hpp>
#include <sluice/report/sweep.hpp>

#include "core/report/results.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

template <class Result>
std::string printed(const Result& result) {
  return written([&](auto& out) { out << result; });
}

/// The page's verdict, which the terminal must state too.
template <class Result>
std::string stated_verdict(const Result& result) {
  const std::string verdict = page_of(result).verdict;
  CHECK(occurrences(printed(result), "\n\n" + verdict + "\n\n") == 1);
  return verdict;
}

}  // namespace

TEST_CASE("a comparison says what to change, or that nothing needs to be") {
  CHECK(stated_verdict(comparison_of(9, 8.8)) ==
        "Nothing needs to change: overlap-pinned takes 8.80 ms, 1.10x the floor.");
  CHECK(stated_verdict(comparison_of(20, 8.8)).starts_with("Keep the data in pinned memory"));
  CHECK(stated_verdict(comparison_of(20, 20, {pageable_finding()})).starts_with("Pin the host"));

  Comparison wrong = comparison_of(9, 8.8);
  wrong.rows[2].mismatch = "value 3 differs";
  CHECK(stated_verdict(wrong).ends_with("overlap-pageable gives a wrong result."));
}

TEST_CASE("packing is named with its bytes, and said to beat the link only where it does") {
  for (const double ms : {4.0, 9.0}) {
    Comparison result = comparison_of(ms, 8.8);
    CHECK(occurrences(printed(result), "packing") == 0);
    result.rows[2].upload_bytes = 256_MiB;
    result.rows[2].unpacked_upload_bytes = 1_GiB;
    CHECK(occurrences(printed(result), "overlap-pageable sent 256 MiB for 1 GiB") == 1);
    CHECK(occurrences(printed(result), "beats the link") == (ms < 8 ? 1 : 0));
    CHECK(stated_verdict(result).starts_with(ms < 8 ? "Leave the data in ordinary" : "Nothing"));
  }
}

TEST_CASE("overlap that is slower is advised against, unless a cure wins most of that back") {
  CHECK(stated_verdict(comparison_of(30, 30)).starts_with("Run this job without overlap"));
  CHECK(stated_verdict(comparison_of(60, 60, {pageable_finding()})).starts_with("Run this job"));
  CHECK(stated_verdict(comparison_of(40, 40, {pageable_finding()})).starts_with("Pin the host"));
}

TEST_CASE("each gain names its two rows, and a slowdown is called one") {
  const Comparison result = comparison_of(48, 30);
  const Page page = page_of(result);
  CHECK(page.facts.at(0).second ==
        "sync-pinned is 4.00x as fast as sync-pageable (95%: 3.90 to 4.10)");
  CHECK(page.facts.at(1).second ==
        "none, a slowdown: overlap-pinned takes 1.25x as long as sync-pinned (95%: 1.20 to 1.50)");
  CHECK(page.facts.at(2).second == "overlap-pageable is 2.00x as fast as sync-pageable");
  const std::string text = printed(result);
  for (const auto& fact : page.facts) CHECK(occurrences(text, fact.second) == 1);
  CHECK(page.summary.at(1).starts_with("the floor is the least time that the job can take"));
  CHECK(occurrences(text, "the least time that the job can take") == 1);
}

TEST_CASE("a comparison's page says which runs it draws") {
  Comparison result = comparison_of(9, 8.8);
  CHECK(page_of(result).traces.size() == 3);
  CHECK(occurrences(page_of(result).timeline_note, "one further run") == 1);
  CHECK(occurrences(page_of(result).timeline_note, "sync-pageable is not drawn") == 1);

  std::erase_if(result.rows, [](const auto& row) { return row.name.ends_with("pinned"); });
  result.overlap_speedup = result.pinning_speedup = std::nullopt;
  CHECK(page_of(result).traces.at(0).label == "sync-pageable");
  CHECK(occurrences(page_of(result).timeline_note, "not drawn") == 0);
}

TEST_CASE("a sweep marks its fastest cell, and gives the automatic schedule's own time") {
  Sweep result = sweep_of(about(2.4));
  const std::string text = printed(result);
  CHECK(occurrences(text, ")*") == 1);
  CHECK(occurrences(text, "2.45 (2.00)*") == 1);
  CHECK(occurrences(text, "automatic: 2.40 ms; engines, chunks of 1048576 items, smaller") == 1);
  const Page::HeatMap map = *page_of(result).heat_map;
  CHECK(map.cells[1].back().marked);
  CHECK_FALSE(map.cells[0].back().marked);
  CHECK(map.extras.at(0).label == "automatic");
  CHECK(map.extras.at(0).cell.measured_ms == 2.4);

  result.points[1].back().problem = "value 3 differs";
  CHECK(occurrences(printed(result), "2.51 (2.00)*") == 1);
  CHECK(stated_verdict(result).ends_with("some schedules give a wrong result."));
}

TEST_CASE("a sweep advises another schedule only if it is clearly faster") {
  CHECK(stated_verdict(sweep_of(about(3))) ==
        "Change the schedule to \"engines, chunks of 16777216 items\", which --save-schedule "
        "writes: it takes 2.45 ms, and the "
        "automatic schedule 3.00 ms.");
  for (const Timing& automatic : {about(2.4), about(2.46), about(3, 1)})
    CHECK(stated_verdict(sweep_of(automatic)).starts_with("Nothing needs to change"));
}
