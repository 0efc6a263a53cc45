#include <sluice/report/comparison.hpp>

#include <fmt/format.h>

#include <ostream>

#include <sluice/report/diagnosis.hpp>
#include <sluice/report/plan.hpp>

#include "report/escape.hpp"
#include "report/findings.hpp"
#include "report/text.hpp"
#include "report/timeline_note.hpp"
#include "report/verdicts.hpp"

namespace sluice {
namespace {

using report::digits;
using report::text_of;

constexpr const char* floor_meaning =
    "the least time that the job can take: the longer of its kernels and its copies";

Page::Table table_of(const Comparison& comparison) {
  const bool simulated = comparison.setting.simulated;
  const double floor_ms = comparison.floor.time.median_ms;
  Page::Table table{.header = {"", "simulated ms", "GB/s", "over floor", "up", "down", "result"}};
  if (!simulated)
    table.header = {"", "median ms", "min", "max", "GB/s", "over floor", "up", "down", "result"};
  const auto add = [&](const std::string& name, const Timing& time, std::uint64_t up,
                       std::uint64_t down, const std::string& result) {
    std::vector<std::string> row{name, digits(time.median_ms)};
    if (!simulated) row.insert(row.end(), {digits(time.min_ms), digits(time.max_ms)});
    row.insert(row.end(), {fmt::format("{:.1f}", comparison.gb_s(time.median_ms)),
                           floor_ms > 0 ? fmt::format("{:.2f}x", time.median_ms / floor_ms) : "",
                           format_size(up), format_size(down), result});
    table.rows.push_back(std::move(row));
  };
  for (const auto& row : comparison.rows)
    add(row.name, row.time, row.upload_bytes, row.download_bytes,
        row.verified() ? "verified" : "WRONG");
  add("floor", comparison.floor.time, comparison.upload_bytes, comparison.download_bytes, "");
  return table;
}

/// Pairs of a label and a text.
Page::Table facts_of(const Comparison& comparison) {
  Page::Table facts;
  const auto add = [&](const std::string& label, const std::string& text) {
    facts.rows.push_back({label, text});
  };
  const auto add_gain = [&](const std::string& label, const std::optional<Ratio>& speedup,
                            std::string_view from, std::string_view to) {
    if (speedup) add(label, report::speedup_in_words(*speedup, from, to));
  };
  add_gain("gain from pinning", comparison.pinning_speedup, "sync-pageable", "sync-pinned");
  add_gain("gain from overlap", comparison.overlap_speedup, "sync-pinned", "overlap-pinned");
  add_gain("gain with no pinning", comparison.pageable_speedup, "sync-pageable",
           "overlap-pageable");
  std::vector<std::string_view> graphs;
  for (const auto& row : comparison.rows) {
    if (row.packed()) add("packing", report::packing_in_words(row, comparison));
    if (row.cuda_graph) graphs.push_back(row.name);
  }
  if (!graphs.empty()) {
    add("CUDA Graphs", fmt::format("in {}{}", fmt::join(graphs, ", "),
                                   comparison.setting.simulated
                                       ? ""
                                       : "; a traced run makes every call, and so takes longer"));
  }
  add("first run, no pinning",
      fmt::format("{} ms overlapped, {} ms synchronous, with planning and allocation",
                  digits(comparison.row("overlap-pageable").first_run_ms.value_or(0)),
                  digits(comparison.row("sync-pageable").first_run_ms.value_or(0))));
  const Comparison::Floor& floor = comparison.floor;
  add("floor", floor_meaning);
  add("", fmt::format("the kernels alone take {} ms; {} up and {} down take {} ms, at {:.1f} GB/s",
                      digits(floor.kernels_ms), format_size(comparison.upload_bytes),
                      format_size(comparison.download_bytes), digits(floor.link_ms),
                      comparison.gb_s(floor.link_ms)));
  for (const auto& row : comparison.rows) {
    for (const PlanSummary& plan : row.plans) {
      // A baseline is worth a line only where the data did not fit in one piece.
      if ((row.name.starts_with("overlap") && plan.items != 0U) || plan.chunks > 1U)
        add(row.name, text_of(plan.schedule));
    }
  }
  const Setting& setting = comparison.setting;
  add("checked against",
      fmt::format(
          "the {}, {}", setting.expected,
          setting.tolerance == 0 ? "bit for bit" : fmt::format("within {:g}", setting.tolerance)));
  return facts;
}

std::vector<std::string> problems_of(const Comparison& comparison) {
  std::vector<std::string> problems;
  for (const auto& row : comparison.rows) {
    if (!row.verified()) problems.push_back(fmt::format("{} is wrong: {}", row.name, row.mismatch));
  }
  for (const std::string& warning : comparison.warnings) problems.push_back("warning: " + warning);
  return problems;
}

/// Goes before the diagnosis.
std::string diagnosed_run(const Comparison& comparison) {
  return "a traced run of " + comparison.rows.back().name + ": ";
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Ratio& ratio) {
  out << fmt::format("{:.2f}x", ratio.median);
  if (!ratio.interval) return out;
  return out << fmt::format(" (95%: {:.2f} to {:.2f})", ratio.interval->low, ratio.interval->high);
}

std::ostream& operator<<(std::ostream& out, const Comparison& comparison) {
  out << report::printable(report::title(comparison.setting)) << "\n\n"
      << report::printable(report::verdict_of(comparison)) << "\n\n";
  report::print(out, table_of(comparison));
  out << '\n';
  report::print(out, facts_of(comparison), 2);
  for (const std::string& problem : problems_of(comparison))
    out << report::printable(problem) << '\n';
  return out << '\n' << diagnosed_run(comparison) << comparison.diagnosis;
}

Page page_of(const Comparison& comparison) {
  Page page{.title = comparison.setting.name,
            .notes = problems_of(comparison),
            .simulated = comparison.setting.simulated,
            .table = table_of(comparison),
            .findings = report::findings_of(comparison.diagnosis),
            .verdict = report::verdict_of(comparison),
            .summary = report::summary_of(comparison.diagnosis),
            .timeline_note = report::timeline_note(comparison)};
  page.summary.front().insert(0, diagnosed_run(comparison));
  // The page names the floor long before it comes to the facts.
  page.summary.insert(page.summary.begin() + 1, fmt::format("the floor is {}", floor_meaning));
  page.notes.insert(page.notes.begin(), report::title(comparison.setting));
  for (const auto& fact : facts_of(comparison).rows) page.facts.emplace_back(fact[0], fact[1]);
  for (const auto& row : comparison.rows) {
    // The timeline's note tells the reader why.
    if (row.name == "sync-pageable" && comparison.overlap_speedup) continue;
    page.traces.push_back({row.name, row.trace});
  }
  return page;
}

}  // namespace sluice
