#include <sluice/report/sweep.hpp>

#include <fmt/format.h>

#include <array>
#include <ostream>
#include <utility>

#include <sluice/report/plan.hpp>

#include "report/escape.hpp"
#include "report/text.hpp"
#include "report/verdicts.hpp"

namespace sluice {
namespace {

using Point = Sweep::Point;
using report::digits;

std::vector<std::string> columns_of(const Sweep& sweep) {
  std::vector<std::string> columns;
  columns.reserve(sweep.streams.size() + 1);
  for (const std::uint64_t streams : sweep.streams)
    columns.push_back(report::counted(streams, "stream"));
  columns.emplace_back("engines");
  return columns;
}

std::string time_of(const Sweep& sweep, const Point& point) {
  if (!point.time) return "refused";
  if (!point.problem.empty()) return "WRONG";
  if (sweep.setting.simulated || point.predicted_ms == 0) return digits(point.time->median_ms);
  return fmt::format("{} ({})", digits(point.time->median_ms), digits(point.predicted_ms));
}

constexpr std::string_view fastest_mark = "the fastest cell";

/// Of the grid's points that gave the expected result; null if none did.
const Point* fastest_cell(const Sweep& sweep) {
  const Point* fastest = nullptr;
  for (const auto& row : sweep.points) {
    for (const Point& point : row) {
      if (!point.verified()) continue;
      if (fastest == nullptr || point.time->median_ms < fastest->time->median_ms) fastest = &point;
    }
  }
  return fastest;
}

/// The schedules that are timed beside the grid. No cell can stand for the automatic one: even with
/// the same chunk size and streams, it may have another depth or smaller chunks at its ends.
std::array<std::pair<const char*, const Point*>, 2> beside_grid(const Sweep& sweep) {
  return {{{"automatic", &sweep.automatic}, {"baseline", &sweep.baseline}}};
}

Page::HeatMap::Cell cell_of(const Sweep& sweep, const Point& point) {
  Page::HeatMap::Cell cell;
  if (!point.verified()) return cell;
  if (!sweep.setting.simulated) cell.measured_ms = point.time->median_ms;
  if (point.predicted_ms > 0) cell.predicted_ms = point.predicted_ms;
  return cell;
}

std::vector<std::string> notes_of(const Sweep& sweep) {
  std::vector<std::string> notes;
  bool refusal_shown = false;
  const auto add_problem = [&](const Point& point) {
    if (point.problem.empty() || (!point.time && std::exchange(refusal_shown, true))) return;
    notes.push_back(fmt::format("{} ({}): {}", point.time ? "wrong" : "first refused",
                                report::text_of(point.schedule), point.problem));
  };
  add_problem(sweep.baseline);
  add_problem(sweep.automatic);
  for (const auto& row : sweep.points) {
    for (const Point& point : row) add_problem(point);
  }
  if (sweep.verified())
    notes.push_back("every result is verified against the " + sweep.setting.expected);
  return notes;
}

void write_line(std::ostream& out, const Sweep& sweep, std::string_view role, const Point& point) {
  const auto field = [](std::optional<Count> count) { return count ? std::to_string(*count) : ""; };
  const Schedule& schedule = point.schedule;
  const std::string times =
      point.time ? fmt::format("{:.6g},{:.6g},{:.6g},{:.6g}", point.time->median_ms,
                               point.time->min_ms, point.time->max_ms, point.predicted_ms)
                 : ",,,";
  out << fmt::format("{},{},{},{},{},{},{},{},{},{},{},{}\n", report::csv_field(sweep.setting.name),
                     to_string(sweep.memory), role,
                     schedule.layout ? to_string(*schedule.layout) : "", field(schedule.chunk),
                     field(schedule.streams), field(schedule.depth), times, sweep.setting.simulated,
                     point.automatic, point.verified(), report::csv_field(point.problem));
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Sweep& sweep) {
  out << report::printable(report::title(sweep.setting)) << "\n\n"
      << report::printable(report::verdict_of(sweep))
      << fmt::format("\n\n{} from {} memory\n\n",
                     sweep.setting.simulated ? "simulated ms" : "ms (and simulated ms)",
                     to_string(sweep.memory));
  const Point* const fastest = fastest_cell(sweep);
  Page::Table table{.header = {"chunk items"}};
  for (const std::string& column : columns_of(sweep)) table.header.push_back(column + ' ');
  for (std::size_t i = 0; i < sweep.chunks.size(); ++i) {
    auto& row = table.rows.emplace_back(1, std::to_string(sweep.chunks[i]));
    for (const Point& point : sweep.points[i])
      row.push_back(time_of(sweep, point) + (&point == fastest ? '*' : ' '));
  }
  report::print(out, table, 0);
  out << '\n';
  const auto print_point = [&](std::string_view name, const Point& point) {
    out << fmt::format("{}: {}{}; {}\n", name, time_of(sweep, point), point.verified() ? " ms" : "",
                       report::text_of(point.schedule));
  };
  if (fastest != nullptr) print_point(fmt::format("{} (*)", fastest_mark), *fastest);
  for (const auto& [name, point] : beside_grid(sweep)) print_point(name, *point);
  for (const std::string& note : notes_of(sweep)) out << report::printable(note) << '\n';
  return out;
}

void write_csv(std::ostream& out, const Sweep& sweep) {
  out << "pipeline,memory,role,layout,chunk,streams,depth,median_ms,min_ms,max_ms,predicted_ms,"
         "simulated,automatic,verified,problem\n";
  write_line(out, sweep, "baseline", sweep.baseline);
  write_line(out, sweep, "automatic", sweep.automatic);
  for (const auto& row : sweep.points) {
    for (const Point& point : row) write_line(out, sweep, "point", point);
  }
}

Page page_of(const Sweep& sweep) {
  Page::HeatMap map{.row_title = "chunk items",
                    .column_title = fmt::format("streams, from {} memory", to_string(sweep.memory)),
                    .columns = columns_of(sweep),
                    .mark = std::string(fastest_mark)};
  const Point* const fastest = fastest_cell(sweep);
  for (std::size_t i = 0; i < sweep.chunks.size(); ++i) {
    map.rows.push_back(std::to_string(sweep.chunks[i]));
    auto& cells = map.cells.emplace_back();
    for (const Point& point : sweep.points[i])
      cells.emplace_back(cell_of(sweep, point)).marked = &point == fastest;
  }
  for (const auto& [name, point] : beside_grid(sweep))
    map.extras.push_back({name, cell_of(sweep, *point), report::text_of(point->schedule)});
  Page page{.title = sweep.setting.name,
            .notes = notes_of(sweep),
            .simulated = sweep.setting.simulated,
            .heat_map = std::move(map),
            .verdict = report::verdict_of(sweep)};
  page.notes.insert(page.notes.begin(), report::title(sweep.setting));
  return page;
}

}  // namespace sluice
