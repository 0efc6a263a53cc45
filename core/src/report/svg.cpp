#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ostream>
#include <set>

#include <sluice/report/timeline.hpp>

#include "report/escape.hpp"
#include "report/timeline_bars.hpp"

namespace sluice {
namespace {

using namespace report;

// In pixels.
constexpr double width = 880;
constexpr double margin = 18;
constexpr double plot_left = 128;
constexpr double plot_width = 690;
constexpr double bar_height = 20;
constexpr double row_pitch = 25;
constexpr double letter_width = 6.8;
/// Narrower bars are pooled into cells of this width, which bounds the picture's size.
constexpr double cell_width = 3;

// The picture brings its own background, so it stays legible on a page of the other theme. The
// selectors are scoped, since a notebook puts them into its own document.
constexpr std::string_view style = R"(<style>
.sluice text{font:12px system-ui,-apple-system,"Segoe UI",Roboto,Helvetica,Arial,sans-serif}
.sluice .strong{font-weight:600;font-size:14px}
.sluice .name{font-size:11px}
@media (prefers-color-scheme:dark){
.sluice .card{fill:#151a22;stroke:#2c3441}
.sluice .lane{fill:#1d242f}
.sluice .grid{stroke:#2c3441}
.sluice .strong{fill:#e7ebf1}
.sluice .note{fill:#9ba6b6}
}
</style>
)";

/// Drawn from top to bottom.
class Picture {
 public:
  explicit Picture(double span) : span_(span) {}

  void add_timeline(const Timeline& timeline, std::span<const Row> rows) {
    const auto& [trace, options] = timeline;
    const double length = extent(trace).length();
    const auto title = options.title.empty() ? "" : shortened(options.title, 56) + ": ";
    y_ += 14;
    body_ += fmt::format(R"(<text class="strong" x="{}" y="{}" fill="#1b2330">{}</text>)"
                         "\n",
                         margin, y_, markup(title + format_time(length)));
    note(plot_left + plot_width, y_, shortened(provenance(trace), 48), "end");
    note(width - margin, y_, "busy", "end");
    y_ += 10;
    racing_.clear();
    for (const Race& race : options.races) racing_.insert({race.earlier.id, race.later.id});
    for (const Row& row : rows) add_row(trace, row, length);
    if (!racing_.empty()) add_remark("a red frame marks an operation that races with another");
    if (length > span_) add_remark("the run goes on beyond the axis");
    if (trace.dropped != 0) add_remark(omission(trace));
    y_ += 10;
  }

  void add_axis() {
    y_ -= 8;
    std::string path = fmt::format("M{} {}h{}", plot_left, y_, plot_width);
    for (const auto& [ms, label] : ticks(span_, 10)) {
      path += fmt::format("M{:.1f} {}v5", x_of(ms), y_);
      note(x_of(ms), y_ + 18, label, "middle");
    }
    body_ += fmt::format(R"(<path class="grid" d="{}" stroke="#c9d0da"/>)"
                         "\n",
                         path);
    y_ += 32;
  }

  void add_legend(const std::vector<Activity>& activities) {
    double x = plot_left;
    for (const Activity activity : activities) {
      const Style& look = style_of(activity);
      const double room = 32 + letter_width * static_cast<double>(look.name.size());
      if (x + room > width) {
        x = plot_left;
        y_ += 20;
      }
      box(x, y_, 11, 11, look.colour);
      note(x + 16, y_ + 10, look.name);
      x += room;
    }
    y_ += 11;
  }

  void write(std::ostream& out, std::string_view description) const {
    const double height = y_ + margin;
    out << fmt::format(
               R"(<svg xmlns="http://www.w3.org/2000/svg" class="sluice" width="{0}" height="{1}" )"
               R"(viewBox="0 0 {0} {1}" role="img" aria-label="{2}">)"
               "\n{3}"
               R"(<rect class="card" x=".5" y=".5" width="{4}" height="{5}" rx="8" fill="#fff" )"
               R"(stroke="#dde2e9"/>)"
               "\n",
               width, height, markup(description), style, width - 1, height - 1)
        << body_ << "</svg>\n";
  }

 private:
  double x_of(double ms) const { return plot_left + plot_width * std::min(ms / span_, 1.0); }

  void note(double x, double y, std::string_view text, std::string_view anchor = "start") {
    body_ += fmt::format(
        R"(<text class="note" x="{:.1f}" y="{:.1f}" fill="#586374" text-anchor="{}">{}</text>)"
        "\n",
        x, y, anchor, markup(text));
  }

  void box(double x, double y, double w, double h, std::string_view colour, double radius = 2) {
    body_ += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="{}" fill="{}"/>)"
        "\n",
        x, y, w, h, radius, colour);
  }

  void add_remark(std::string_view text) {
    note(plot_left, y_ + 12, text);
    y_ += 18;
  }

  void add_row(const Trace& trace, const Row& row, double length) {
    const auto tracks = static_cast<double>(row.tracks.size());
    const double height = std::clamp(6 * tracks, bar_height, 3 * bar_height);
    const double baseline = y_ + height / 2 + 4;
    note(margin, baseline, shortened(row.label, 16));
    note(width - margin, baseline,
         fmt::format("{:.0f}%", length > 0 ? 100 * row.busy_ms / length : 0), "end");
    body_ += fmt::format(
        R"(<rect class="lane" x="{}" y="{}" width="{}" height="{}" rx="2" fill="#f1f3f7"/>)"
        "\n",
        plot_left, y_, plot_width, height);
    double top = y_;
    for (const Track& track : row.tracks) {
      add_track(trace, track, top, height / tracks - (tracks > 1 && tracks < 20 ? 0.5 : 0));
      top += height / tracks;
    }
    y_ += height + row_pitch - bar_height;
  }

  void add_track(const Trace& trace, const Track& track, double top, double height) {
    const auto start_of = [&](std::size_t i) { return x_of(track[i].time.start); };
    std::vector<Cover> cells(static_cast<std::size_t>(plot_width / cell_width));
    for (std::size_t i = 0; i < track.size() && track[i].time.start < span_; ++i) {
      const bool narrow = x_of(track[i].time.end) - start_of(i) < cell_width;
      const bool crowded = (i > 0 && start_of(i) - start_of(i - 1) < cell_width / 2) &&
                           (i + 1 < track.size() && start_of(i + 1) - start_of(i) < cell_width / 2);
      if (narrow && crowded) {
        add_cover(cells, span_, track[i]);
      } else {
        add_bar(trace.operations[track[i].operation], track[i], top, height);
      }
    }
    add_cells(cells, top, height);
  }

  void add_bar(const Operation& operation, const Bar& bar, double top, double height) {
    const double x = x_of(bar.time.start);
    const double w = x_of(bar.time.end) - x;
    const auto colour = style_of(bar.activity).colour;
    if (bar.activity == Activity::blocked) {
      box(x, top + height * 0.4, std::max(w - 1, 0.8), height * 0.2, colour, 1);
      return;
    }
    box(x, top, w < cell_width ? std::max(w, 0.8) : w - 1, height, colour, w < 6 ? 0 : 2);
    if (racing_.contains(bar.operation)) {
      body_ += fmt::format(
          R"(<rect class="race" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="2" )"
          R"(fill="none" stroke="#e0192d" stroke-width="2"/>)"
          "\n",
          x + 1, top, std::max(w - 3, 1.0), height);
    }
    if (height < 14) return;

    const std::string chunk = operation.chunk ? std::to_string(*operation.chunk) : "";
    const auto name = printable(name_of(operation, bar.activity));
    for (const auto& label : {chunk.empty() ? name : with_chunk(name, *operation.chunk), chunk}) {
      if (label.empty() || letter_width * static_cast<double>(width_of(label)) + 4 > w) continue;
      body_ += fmt::format(
          R"(<text class="name" x="{:.1f}" y="{:.1f}" fill="#10151c" text-anchor="middle">{}</text>)"
          "\n",
          x + (w - 1) / 2, top + height / 2 + 4, markup(label));
      break;
    }
  }

  /// Each cell is a column, as high as it is busy.
  void add_cells(std::span<const Cover> cells, double top, double height) {
    std::vector<double> floors(cells.size(), top + height);
    for (std::size_t activity = 0; activity < styles.size(); ++activity) {
      std::string path;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i][activity] <= 0) continue;
        const double h = std::min(std::max(cells[i][activity] * height, 1.0), floors[i] - top);
        floors[i] -= h;
        path +=
            fmt::format("M{0} {1:.1f}h{2}v{3:.1f}h-{2}z",
                        plot_left + static_cast<double>(i) * cell_width, floors[i], cell_width, h);
      }
      if (path.empty()) continue;
      body_ += fmt::format(R"(<path d="{}" fill="{}"/>)"
                           "\n",
                           path, styles[activity].colour);
    }
  }

  double span_;
  double y_ = margin;
  std::string body_;
  /// Of the timeline in hand.
  std::set<OperationId> racing_;
};

}  // namespace

void write_svg(std::ostream& out, const std::vector<Timeline>& timelines) {
  double span = 0;
  for (const Timeline& timeline : timelines) span = std::max(span, axis_end(timeline));

  Picture picture(span);
  std::vector<Row> all_rows;
  std::string description = "Timeline";
  for (const Timeline& timeline : timelines) {
    auto rows = rows_of(timeline.trace, timeline.options.by);
    picture.add_timeline(timeline, rows);
    std::ranges::move(rows, std::back_inserter(all_rows));
    description +=
        fmt::format("; {} {}, {}", timeline.options.title,
                    format_time(extent(timeline.trace).length()), provenance(timeline.trace));
  }
  if (!timelines.empty()) picture.add_axis();
  picture.add_legend(activities_in(all_rows));
  picture.write(out, description);
}

void write_svg(std::ostream& out, const Timeline& timeline) {
  write_svg(out, std::vector{timeline});
}

}  // namespace sluice
