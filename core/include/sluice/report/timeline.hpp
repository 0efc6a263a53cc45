#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include <sluice/trace/races.hpp>
#include <sluice/trace/trace.hpp>
#include <sluice/units.hpp>

namespace sluice {

/// What a row of a timeline stands for.
enum class By {
  /// A lane: where the work was issued.
  stream,
  /// A device's upload, compute or download engine, or a kind of host work: what was busy.
  engine,
};

struct TimelineOptions {
  By by = By::stream;
  /// The width in the terminal, labels included: 40 to 1000.
  Count columns = 100;
  /// How long the axis is; by default `extent(trace).length()`. Equal spans and widths line up.
  std::optional<double> span_ms{};
  std::string title{};
  /// Races of the same trace, to be marked: in the terminal on the operation that may come too
  /// early, and in a picture on both.
  std::vector<Race> races{};
};

/// A picture of a timed trace, which it borrows: `std::cout << Timeline{trace, {.by =
/// By::engine}}`.
struct Timeline {
  const Trace& trace;
  TimelineOptions options{};
};

/// Draws in plain ASCII, with an axis and a legend. Throws `InputError`, having written nothing,
/// for a trace with no times or an option out of range.
std::ostream& operator<<(std::ostream& out, const Timeline& timeline);

/// Writes a self-contained picture for light and dark pages, whose size does not grow with the
/// number of operations. Throws as `operator<<` does.
void write_svg(std::ostream& out, const Timeline& timeline);

/// The same for several timelines, one above the other on the longest of their axes.
void write_svg(std::ostream& out, const std::vector<Timeline>& timelines);

}  // namespace sluice
