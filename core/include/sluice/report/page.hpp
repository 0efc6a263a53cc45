#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <sluice/report/labelled_trace.hpp>

namespace sluice {

/// What a report page shows. Every string is plain text, and an empty part is left out.
struct Page {
  struct Table {
    std::vector<std::string> header{};
    /// Each as long as `header`.
    std::vector<std::vector<std::string>> rows{};
  };

  struct Finding {
    std::string text{};
    std::optional<double> cost_ms{};
    std::string advice{};
    /// "pageable copies".
    std::string title{};
    /// What following the advice would gain, and what it costs once.
    std::string gain{};
  };

  /// Preformatted text, whose lines and spaces are kept.
  struct Section {
    std::string heading{};
    std::string text{};
  };

  struct HeatMap {
    /// With neither time, the schedule did not run.
    struct Cell {
      std::optional<double> measured_ms{};
      /// Shown as simulated.
      std::optional<double> predicted_ms{};
      bool marked = false;
    };

    /// A schedule that has no place in the grid. It is shown below it, on the same scale.
    struct Extra {
      std::string label{};
      Cell cell{};
      std::string text{};
    };

    std::string row_title{};
    std::string column_title{};
    std::vector<std::string> rows{};
    std::vector<std::string> columns{};
    /// `cells[row][column]`.
    std::vector<std::vector<Cell>> cells{};
    /// What the legend calls a marked cell.
    std::string mark = "the automatic choice";
    std::vector<Extra> extras{};
  };

  std::string title{};
  std::vector<std::string> notes{};
  /// The times of the table and the findings are simulated. Implied where every trace is.
  bool simulated = false;
  /// Drawn from top to bottom on one time axis: put the baseline first.
  std::vector<LabelledTrace> traces{};
  Table table{};
  std::vector<Finding> findings{};
  std::optional<HeatMap> heat_map{};
  /// The answer in one sentence. It comes first, then the notes, the findings, the sections, the
  /// timeline, the table and the heat map.
  std::string verdict{};
  std::vector<Section> sections{};
  /// Lines above the findings, about the run that they explain.
  std::vector<std::string> summary{};
  /// Says what the traces are.
  std::string timeline_note{};
  /// Pairs of a label and a text, below the table.
  std::vector<std::pair<std::string, std::string>> facts{};
};

/// Writes one HTML file that needs no network. Throws `InputError`, having written nothing, for a
/// trace with no times, or a table or heat map that is not rectangular.
void write_html(std::ostream& out, const Page& page);

}  // namespace sluice
