#include <sluice/report/dot.hpp>

#include <fmt/format.h>

#include <ostream>

#include "report/dependencies.hpp"
#include "report/escape.hpp"
#include "report/timeline_bars.hpp"

namespace sluice {
namespace {

using namespace report;

/// Graphviz refuses a very long string, and a long name would make the graph unreadable.
std::string label_of(std::string_view text) { return dot_text(shortened(text, 80)); }

/// By `Dependency::Kind`. They differ in shape too, for print.
constexpr std::array edge_styles{
    R"(color="#8a94a3", weight=8)",
    R"(color="#1f6fd0", style=dashed)",
    R"(color="#a23f8f", style=dotted, arrowhead=empty, penwidth=1.5)",
    R"(color="#cf3a2e", style=bold, arrowhead=diamond)",
};
constexpr std::array edge_looks{"solid", "dashed", "dotted", "bold"};

std::string node(const Trace& trace, OperationId id, Activity activity) {
  const Operation& operation = trace.operations[id];
  std::string details(style_of(activity).name);
  if (operation.bytes != 0) details += ", " + format_size(operation.bytes);
  if (trace.times != Trace::Times::none) details += ", " + format_time(operation.time.length());
  const auto chunk = operation.chunk ? fmt::format(" [{}]", *operation.chunk) : "";
  return fmt::format("    t{} [label=\"{}{}\\n{}\", fillcolor=\"{}\"];\n", id,
                     label_of(name_of(operation, activity)), chunk, details,
                     style_of(activity).colour);
}

}  // namespace

void write_dot(std::ostream& out, const Trace& trace, const DotOptions& options) {
  const auto edges = dependencies_of(trace);
  std::vector<std::string> clusters(trace.lanes.size());
  std::string arrows;
  std::array<bool, dependency_names.size()> used{};
  std::uint64_t tasks = 0;
  // Edges point back in program order, so the first tasks are a whole graph by themselves.
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    const auto activity = activity_of(trace.operations[id]);
    if (!activity || ++tasks > options.most_tasks) continue;
    clusters[trace.operations[id].lane] += node(trace, id, *activity);
    for (const Dependency& edge : edges[id]) {
      const auto kind = static_cast<std::size_t>(edge.kind);
      arrows += fmt::format("  t{} -> t{} [{}];\n", edge.from, id, edge_styles[kind]);
      used[kind] = true;
    }
  }

  std::string caption;
  const auto add_line = [&](std::string_view text) {
    if (!text.empty()) caption += dot_text(shortened(text, 200)) + "\\l";
  };
  add_line(options.title);
  if (trace.times != Trace::Times::none) add_line("times " + provenance(trace));
  if (tasks > options.most_tasks) {
    add_line(fmt::format("the first {} of {} tasks; the other {} are left out",
                         std::uint64_t{options.most_tasks}, tasks, tasks - options.most_tasks));
  }
  add_line(omission(trace));
  std::string key;
  for (std::size_t kind = 0; kind < used.size(); ++kind) {
    if (used[kind])
      key += fmt::format("{}{}: {}", key.empty() ? "" : ", ", edge_looks[kind],
                         dependency_names[kind]);
  }
  add_line(key);

  out << "digraph sluice {\n"
         "  graph [rankdir=LR, newrank=true, fontname=Helvetica, labelloc=t, labeljust=l];\n"
         "  node [shape=box, style=\"filled,rounded\", penwidth=0, fontname=Helvetica, "
         "fontsize=11];\n"
      << "  label=\"" << caption << "\";\n";
  const auto labels = lane_labels(trace);
  for (std::size_t lane = 0; lane < clusters.size(); ++lane) {
    if (clusters[lane].empty()) continue;
    out << fmt::format(
        "  subgraph cluster_{} {{\n    label=\"{}\";\n    color=\"#c9d0da\";\n{}  }}\n", lane,
        label_of(labels[lane]), clusters[lane]);
  }
  out << arrows << "}\n";
}

}  // namespace sluice
