#include <sluice/report/plan.hpp>

#include <fmt/format.h>

#include <ostream>

#include "report/text.hpp"

namespace sluice {
namespace {

using report::counted;

std::string extent_of(const PlanSummary& plan) {
  if (!plan.items) return "as many items as the source gives";
  if (plan.is_graph) return counted(*plan.items, "task");
  return counted(*plan.items, "item") +
         (plan.chunks ? " in " + counted(*plan.chunks, "chunk") : "") +
         (plan.schedule.steps_per_pass
              ? fmt::format(", in {} pass{}", plan.passes, plan.passes == 1 ? "" : "es")
              : "");
}

std::string memory_of(const PlanSummary& plan) {
  const std::string pinned = plan.pinned_bytes == 0
                                 ? "nothing pinned"
                                 : fmt::format("at most {} pinned", format_size(plan.pinned_bytes));
  if (plan.is_graph) return pinned + ", beside the graph's own buffers";
  return fmt::format(
      "{} on {}, {}", format_size(plan.device_bytes),
      plan.devices == 1 ? "the device" : "each of " + counted(plan.devices, "device"), pinned);
}

std::string share_of(const PlanSummary::KeptShare& kept) {
  const std::string size = format_size(kept.bytes);
  if (kept.device_bytes == 0)
    return fmt::format("none of {}: its {} stay on the host", kept.name, size);
  if (kept.device_bytes == kept.bytes)
    return fmt::format("all of {}, {}, stays on the device", kept.name, size);
  return fmt::format("{} of {} stays on the device, of {}", format_size(kept.device_bytes),
                     kept.name, size);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
  std::vector<std::string> parts;
  if (schedule.layout) parts.emplace_back(to_string(*schedule.layout));
  if (schedule.streams) parts.push_back(counted(*schedule.streams, "stream"));
  if (schedule.split_rows == true) parts.emplace_back("rows split into values");
  if (schedule.chunk) parts.push_back("chunks of " + counted(*schedule.chunk, "item"));
  if (schedule.ramp == true) parts.emplace_back("smaller at the ends");
  if (schedule.kept_chunk)
    parts.push_back(fmt::format("up to {} where all is kept", std::uint64_t{*schedule.kept_chunk}));
  if (schedule.steps_per_pass)
    parts.push_back(counted(*schedule.steps_per_pass, "step") + " a pass");
  if (schedule.depth) parts.push_back("depth " + std::to_string(*schedule.depth));
  if (schedule.staging == false) parts.emplace_back("no staging");
  if (schedule.pack) parts.emplace_back(*schedule.pack ? "packing" : "no packing");
  if (schedule.cuda_graph)
    parts.emplace_back(*schedule.cuda_graph ? "CUDA Graph" : "no CUDA Graph");
  if (schedule.device_memory)
    parts.push_back("device budget " + format_size(*schedule.device_memory));
  if (schedule.pinned_memory)
    parts.push_back("pinned budget " + format_size(*schedule.pinned_memory));
  return out << (parts.empty() ? "automatic" : fmt::format("{}", fmt::join(parts, ", ")));
}

std::ostream& operator<<(std::ostream& out, const PlanSummary& plan) {
  Page::Table table{.rows = {{"schedule", report::text_of(plan.schedule)}}};
  if (!plan.reason.empty()) table.rows.push_back({"because", plan.reason});
  table.rows.push_back({"work", extent_of(plan)});
  table.rows.push_back({"memory", memory_of(plan)});
  std::string kept = "kept";
  for (const auto& share : plan.kept)
    table.rows.push_back({std::exchange(kept, ""), share_of(share)});
  std::string label = plan.is_graph ? "tasks" : "each chunk";
  for (const std::string& step : plan.steps) table.rows.push_back({std::exchange(label, ""), step});
  report::print(out, table, 2);
  return out;
}

std::ostream& operator<<(std::ostream& out, const Plan& plan) { return out << plan.summary(); }

}  // namespace sluice
