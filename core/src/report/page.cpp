#include <sluice/report/page.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>

#include <sluice/error.hpp>

#include "report/activity.hpp"
#include "report/escape.hpp"
#include "report/page_data.hpp"
#include "report/page_files.hpp"
#include "report/text.hpp"

namespace sluice {
namespace {

using namespace report;
using HeatMap = Page::HeatMap;

constexpr std::string_view simulated_tag = R"( <span class="tag">simulated</span>)";

void check_length(std::string_view what, std::size_t length, std::size_t labels) {
  if (length == labels) return;
  throw InputError(fmt::format("{} has {} entries under {} labels; give one for each label", what,
                               length, labels));
}

std::string section(std::string_view id, std::string_view heading, bool simulated,
                    std::string_view body) {
  return fmt::format("<section id=\"{}\">\n<h2>{}{}</h2>\n{}</section>\n", id, heading,
                     simulated ? simulated_tag : "", body);
}

/// Nothing for no text.
std::string paragraph(std::string_view style, std::string_view text) {
  return text.empty() ? "" : fmt::format("<p class=\"{}\">{}</p>\n", style, markup(text));
}

/// `markup` for text whose line breaks are meant, and so are not spelt out.
std::string markup_lines(std::string_view text) {
  std::string html;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    html += markup(line) + '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return html;
}

std::string header_row(std::string_view corner, const std::vector<std::string>& labels) {
  std::string html = fmt::format("<thead><tr>{}", corner);
  for (const auto& label : labels) html += R"(<th scope="col">)" + markup(label) + "</th>";
  return html + "</tr></thead>\n";
}

std::string row_label(std::string_view label) {
  return R"(<th scope="row">)" + markup(label) + "</th>";
}

/// A wide table scrolls by itself, and so must take the keyboard's focus.
std::string scrolling(std::string_view table) {
  return fmt::format("<div class=\"scroll\" tabindex=\"0\"><table>\n{}</table></div>\n", table);
}

std::string table_html(const Page::Table& table) {
  std::string html = header_row("", table.header);
  for (const auto& row : table.rows) {
    check_length("a row of the page's table", row.size(), table.header.size());
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      html += i == 0 ? row_label(row[i]) : "<td>" + markup(row[i]) + "</td>";
    }
    html += "</tr>\n";
  }
  return scrolling(html);
}

std::string results_html(const Page& page) {
  std::string html = page.table.rows.empty() ? "" : table_html(page.table);
  if (page.facts.empty()) return html;
  html += "<dl>\n";
  for (const auto& [label, text] : page.facts)
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", markup(label), markup(text));
  return html + "</dl>\n";
}

std::string findings_html(const Page& page) {
  std::string html;
  for (const std::string& line : page.summary) html += paragraph("muted", line);
  if (page.findings.empty()) return html;
  html += "<ol>\n";
  for (const auto& [text, cost_ms, advice, title, gain] : page.findings) {
    html += fmt::format(
        "<li><span class=\"cost\">{}</span><div>\n{}{}{}{}</div></li>\n",
        cost_ms ? with_ms(*cost_ms) : "", title.empty() ? "" : "<h3>" + markup(title) + "</h3>\n",
        paragraph("text", text), paragraph("advice", advice), paragraph("gain", gain));
  }
  return html + "</ol>\n";
}

std::string timeline_html(std::string_view note) {
  constexpr std::string_view slot = "<!-- note -->";
  std::string html(page_files::timeline);
  return html.replace(html.find(slot), slot.size(), markup_lines(note));
}

/// The time that gives a cell its colour.
double time_of(const HeatMap::Cell& cell) {
  return cell.measured_ms.value_or(
      cell.predicted_ms.value_or(std::numeric_limits<double>::infinity()));
}

std::string cell_html(const HeatMap::Cell& cell, double fastest) {
  if (!cell.measured_ms && !cell.predicted_ms) return R"(<td class="none">not run</td>)";
  // A fixed scale, or one hopeless schedule would make all the others look alike.
  const double heat =
      time_of(cell) > fastest ? std::min(std::log2(time_of(cell) / fastest), 1.0) : 0;
  std::string text;
  if (cell.measured_ms) text += "<b>" + format_time(*cell.measured_ms) + "</b>";
  if (cell.predicted_ms) text += "<i>" + format_time(*cell.predicted_ms) + "</i>";
  return fmt::format(R"(<td style="--heat:{:.3f}"{}>{}{}</td>)", heat,
                     cell.marked ? R"( class="marked")" : "", text,
                     cell.marked ? R"(<span class="star">&#9733;</span>)" : "");
}

std::string extras_html(const std::vector<HeatMap::Extra>& extras, double fastest) {
  if (extras.empty()) return {};
  std::string html = "<table class=\"extras\">\n";
  for (const auto& [label, cell, text] : extras) {
    html += fmt::format("<tr>{}{}<td class=\"about\">{}</td></tr>\n", row_label(label),
                        cell_html(cell, fastest), markup(text));
  }
  return html + "</table>\n";
}

std::string heat_map_section(const HeatMap& map) {
  check_length("the heat map's list of rows", map.cells.size(), map.rows.size());
  double fastest = std::numeric_limits<double>::infinity();
  bool measured = false;
  bool predicted = false;
  bool marked = false;
  const auto count_in = [&](const HeatMap::Cell& cell) {
    fastest = std::min(fastest, time_of(cell));
    measured |= cell.measured_ms.has_value();
    predicted |= cell.predicted_ms.has_value();
    marked |= cell.marked;
  };
  for (const auto& row : map.cells) {
    check_length("a row of the heat map", row.size(), map.columns.size());
    std::ranges::for_each(row, count_in);
  }
  for (const auto& extra : map.extras) count_in(extra.cell);

  std::string table = "<caption>" + markup(map.column_title) + "</caption>" +
                      header_row("<th>" + markup(map.row_title) + "</th>", map.columns);
  for (std::size_t row = 0; row < map.rows.size(); ++row) {
    table += "<tr>" + row_label(map.rows[row]);
    for (const auto& cell : map.cells[row]) table += cell_html(cell, fastest);
    table += "</tr>\n";
  }
  std::string key = R"(<li>fastest <span class="ramp"></span> twice as slow</li>)";
  if (measured) key += "<li><b>measured</b></li>";
  if (predicted) key += "<li><i>predicted (simulated)</i></li>";
  if (marked) key += "<li>&#9733; " + markup(map.mark) + "</li>";
  return section("heat-map", "Sweep", predicted && !measured,
                 scrolling(table) + extras_html(map.extras, fastest) + R"(<ul class="key">)" + key +
                     "</ul>\n");
}

std::string body_html(const Page& page, std::string_view title) {
  const auto is_simulated = [](const LabelledTrace& run) {
    return run.trace.times == Trace::Times::simulated;
  };
  const bool simulated =
      page.simulated || (!page.traces.empty() && std::ranges::all_of(page.traces, is_simulated));

  std::string html =
      fmt::format("<header>\n<h1>{}{}</h1>\n", title, simulated ? simulated_tag : "");
  html += R"(<button id="theme" aria-pressed="false" hidden>Dark</button>)"
          "\n";
  html += paragraph("verdict", page.verdict);
  for (const auto& note : page.notes) html += paragraph("muted", note);
  html += "</header>\n<main>\n";
  if (const auto findings = findings_html(page); !findings.empty())
    html += section("findings", "Findings", simulated, findings);
  int number = 0;
  for (const auto& [heading, text] : page.sections) {
    if (text.empty()) continue;
    // A browser drops a line break that follows <pre>, so the text's own first one is kept.
    html += section(fmt::format("section-{}", ++number), markup(heading), false,
                    "<pre class=\"scroll\" tabindex=\"0\">\n" + markup_lines(text) + "</pre>\n");
  }
  if (!page.traces.empty()) html += timeline_html(page.timeline_note);
  if (const auto results = results_html(page); !results.empty())
    html += section("results", "Results", simulated, results);
  if (page.heat_map) html += heat_map_section(*page.heat_map);
  return html + "</main>\n";
}

}  // namespace

void write_html(std::ostream& out, const Page& page) {
  const std::string title = page.title.empty() ? "Sluice report" : markup(page.title);
  const std::string body = body_html(page, title);
  const std::string data = page_data(page.traces);
  out << R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
)"
      << "<title>" << title << "</title>\n<style>\n"
      << page_files::style << "</style>\n</head>\n<body>\n"
      << body << R"(<script id="data" type="application/json">)" << data << "</script>\n"
      << "<script type=\"module\">\n"
      << page_files::script << "</script>\n</body>\n</html>\n";
}

}  // namespace sluice
