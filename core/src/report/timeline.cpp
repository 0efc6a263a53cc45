#include <sluice/report/timeline.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ostream>
#include <set>
#include <utility>

#include <sluice/error.hpp>

#include "report/escape.hpp"
#include "report/timeline_bars.hpp"

namespace sluice {
namespace {

using namespace report;

// Fixed, so that timelines printed one after another share their axis.
constexpr std::size_t label_width = 13;
constexpr std::size_t margins = label_width + sizeof(" || 100%") - 1;
constexpr char brief = '.';
constexpr char too_early = '!';

/// The cells of the rows, which divide the time from 0 to `span` evenly.
struct Grid {
  double span;
  std::size_t cells;

  /// The nearest border between cells.
  std::size_t border(double ms) const {
    return static_cast<std::size_t>(
        std::lround(std::min(ms / span, 1.0) * static_cast<double>(cells)));
  }

  std::size_t middle(const Bar& bar) const {
    const double part = std::min(std::midpoint(bar.time.start, bar.time.end) / span, 1.0);
    return std::min(static_cast<std::size_t>(part * static_cast<double>(cells)), cells - 1);
  }
};

/// Gives each cell that is at least half busy the glyph of what fills most of it. For bars narrower
/// than a cell, each cell's rounding error is carried to the next, or a row that is 51% busy would
/// look full.
std::string fill(const Track& bars, const Grid& grid) {
  std::vector<Cover> covers(grid.cells);
  std::vector<bool> crowded(grid.cells);
  for (const Bar& bar : bars) {
    add_cover(covers, grid.span, bar);
    if (bar.time.length() * static_cast<double>(grid.cells) < grid.span)
      crowded[grid.middle(bar)] = true;
  }
  const auto total = [](const Cover& cover) { return std::reduce(cover.begin(), cover.end()); };
  std::string line(grid.cells, ' ');
  Cover owed{};
  for (std::size_t cell = 0; cell < grid.cells; ++cell) {
    if (cell > 0 && !(crowded[cell - 1] && crowded[cell])) owed = {};
    const double side_by_side = std::max(total(covers[cell]), 1.0);
    for (std::size_t i = 0; i < owed.size(); ++i) owed[i] += covers[cell][i] / side_by_side;
    if (total(owed) < 0.5) continue;
    const auto most = static_cast<std::size_t>(std::ranges::max_element(owed) - owed.begin());
    line[cell] = styles[most].glyph;
    owed[most] -= 1;
  }
  return line;
}

/// Shows what `fill` lost: work in a mostly idle cell, and an activity that got no cell at all.
void show_brief_work(std::string& line, const Track& bars, const Grid& grid) {
  for (const Bar& bar : bars) {
    char& cell = line[grid.middle(bar)];
    const char glyph = style_of(bar.activity).glyph;
    if (cell == ' ') {
      cell = brief;
    } else if (cell != brief && bar.time.length() > 0 && line.find(glyph) == std::string::npos) {
      cell = glyph;
    }
  }
}

/// Marks where each bar starts, if it has room: with its chunk's number, or with a `|` that parts
/// it from a neighbour of the same kind.
void mark_starts(std::string& line, const Track& bars, const Grid& grid, const Trace& trace) {
  for (const Bar& bar : bars) {
    const std::size_t first = grid.border(bar.time.start);
    const char glyph = style_of(bar.activity).glyph;
    const auto& chunk = trace.operations[bar.operation].chunk;
    const bool joined = first > 0 && line[first - 1] == glyph;
    const bool numbered = chunk && bar.activity != Activity::blocked;
    const std::string mark = numbered ? std::to_string(*chunk) : joined ? "|" : "";
    const std::size_t room =
        std::min(grid.border(bar.time.end), line.find_first_not_of(glyph, first));
    if (first + mark.size() + 2 <= room) line.replace(first, mark.size(), mark);
  }
}

std::string draw(const Row& row, const Grid& grid, const Trace& trace,
                 const std::set<OperationId>& racing) {
  Track bars;
  for (const Track& track : row.tracks) {
    std::ranges::copy_if(track, std::back_inserter(bars),
                         [&](const Bar& bar) { return bar.time.start < grid.span; });
  }
  std::string line = fill(bars, grid);
  show_brief_work(line, bars, grid);
  if (row.tracks.size() == 1) mark_starts(line, bars, grid, trace);
  for (const Bar& bar : bars) {
    if (racing.contains(bar.operation)) line[grid.middle(bar)] = too_early;
  }
  return line;
}

std::string axis(const Grid& grid) {
  const std::string indent(label_width + 1, ' ');
  std::string rule(grid.cells + 2, '-');
  std::string labels;
  for (const auto& [ms, label] : ticks(grid.span, grid.cells / 9)) {
    const std::size_t at = ms == 0 ? 0 : grid.border(ms) + 1;
    rule[at] = '+';
    labels.resize(std::max(labels.size(), at - std::min(at, label.size() / 2)), ' ');
    labels += label;
  }
  return fmt::format("{0}{1} busy\n{0}{2}\n", indent, rule, labels);
}

std::string legend(const std::vector<std::string>& entries, std::size_t columns) {
  std::string text;
  std::string line(label_width - 1, ' ');
  for (const auto& entry : entries) {
    if (line.size() + 2 + entry.size() > columns) {
      text += std::exchange(line, std::string(label_width - 1, ' ')) + '\n';
    }
    line += "  " + entry;
  }
  return text + line + '\n';
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Timeline& timeline) {
  const auto& [trace, options] = timeline;
  const std::size_t columns = options.columns;
  if (columns < 40 || columns > 1000) {
    throw InputError(fmt::format("a timeline cannot be {} columns wide; give 40 to 1000", columns));
  }
  const auto rows = rows_of(trace, options.by);
  const Grid grid{axis_end(timeline), columns - margins};
  const double length = extent(trace).length();

  if (!options.title.empty()) out << printable(options.title) << ": ";
  out << format_time(length) << ", " << printable(provenance(trace)) << '\n';
  if (rows.empty()) return out << "nothing ran\n";

  std::set<OperationId> racing;
  for (const Race& race : options.races) racing.insert(race.later.id);
  std::string drawn;
  for (const Row& row : rows) {
    const std::string line = draw(row, grid, trace, racing);
    out << fmt::format("{:<{}} |{}| {:3.0f}%\n", shortened(row.label, label_width), label_width,
                       line, length > 0 ? 100 * row.busy_ms / length : 0);
    drawn += line;
  }

  std::vector<std::string> entries;
  for (const Activity activity : activities_in(rows)) {
    entries.push_back(fmt::format("{} {}", style_of(activity).glyph, style_of(activity).name));
  }
  if (drawn.find(brief) != std::string::npos) entries.emplace_back(". brief work");
  if (drawn.find(too_early) != std::string::npos) entries.emplace_back("! races");
  if (drawn.find_first_of("0123456789") != std::string::npos) entries.emplace_back("0-9 chunk");
  out << axis(grid) << legend(entries, columns);
  if (length > grid.span) out << "the run goes on beyond the axis\n";
  if (trace.dropped != 0) out << omission(trace) << '\n';
  return out;
}

}  // namespace sluice
