#include <array>
#include <map>
#include <ostream>

#include <sluice/report/capture.hpp>
#include <sluice/report/comparison.hpp>
#include <sluice/report/plan.hpp>
#include <sluice/report/sweep.hpp>

#include "pipeline/schedule_file.hpp"

namespace sluice {
namespace {

using detail::Json;

Json json_of(const Setting& setting) {
  Json json;
  json["schema"] = 1;
  json["pipeline"] = setting.name;
  json["backend"] = to_string(setting.backend);
  json["simulated"] = setting.simulated;
  json["device"] = setting.device;
  json["repeat"] = setting.repeat;
  json["checked_against"] = setting.expected;
  json["tolerance"] = setting.tolerance;
  return json;
}

void add(Json& json, const Timing& time) {
  json["median_ms"] = time.median_ms;
  json["min_ms"] = time.min_ms;
  json["max_ms"] = time.max_ms;
  json["samples_ms"] = time.samples_ms;
}

void add(Json& json, const std::string& name, const std::optional<Ratio>& ratio) {
  json[name] = ratio ? Json(ratio->median) : Json();
  json[name + "_interval"] = ratio && ratio->interval
                                 ? Json::array({ratio->interval->low, ratio->interval->high})
                                 : Json();
}

Json json_of(const Comparison& comparison, const Comparison::Row& row) {
  Json json;
  json["name"] = row.name;
  add(json, row.time);
  json["verified"] = row.verified();
  if (!row.verified()) json["mismatch"] = row.mismatch;
  json["gb_s"] = comparison.gb_s(row.time.median_ms);
  json["upload_bytes"] = row.upload_bytes;
  json["download_bytes"] = row.download_bytes;
  json["unpacked_upload_bytes"] = row.unpacked_upload_bytes;
  json["cuda_graph"] = row.cuda_graph;
  if (row.first_run_ms) json["first_run_ms"] = *row.first_run_ms;
  json["plans"] = Json::array();
  for (const PlanSummary& plan : row.plans) {
    Json& entry = json["plans"].emplace_back();
    entry["schedule"] = detail::json_of(plan.schedule);
    entry["chunks"] = plan.chunks ? Json(*plan.chunks) : Json();
    entry["device_bytes"] = plan.device_bytes;
    entry["pinned_bytes"] = plan.pinned_bytes;
    entry["passes"] = plan.passes;
    for (const auto& [name, bytes, device_bytes] : plan.kept)
      entry["kept"].push_back({{"name", name}, {"bytes", bytes}, {"device_bytes", device_bytes}});
  }
  return json;
}

Json json_of(const Diagnosis& diagnosis) {
  Json json;
  json["total_ms"] = diagnosis.total_ms;
  json["turns_ms"] = diagnosis.turns_ms;
  json["dominant_engine"] = diagnosis.dominant_engine ? Json(*diagnosis.dominant_engine) : Json();
  json["engines"] = Json::array();
  for (const EngineUse& engine : diagnosis.engines) {
    Json& entry = json["engines"].emplace_back();
    entry["name"] = engine.name;
    entry["device"] = engine.device;
    entry["busy_ms"] = engine.busy_ms;
  }
  json["findings"] = Json::array();
  for (const Finding& finding : diagnosis.findings) {
    Json& entry = json["findings"].emplace_back();
    entry["cause"] = to_string(finding.cause);
    entry["cost_ms"] = finding.cost_ms;
    entry["predicted_gain_ms"] = finding.gain_ms;
    entry["text"] = finding.text;
    entry["advice"] = finding.advice;
    entry["setup_ms"] = finding.setup_ms;
    entry["where"] = finding.where;
  }
  json["floor_ms"] = diagnosis.floor_ms;
  json["setup_ms"] = diagnosis.setup_ms;
  return json;
}

Json json_of(const Race::Side& side) {
  return {{"where", side.site}, {"name", side.name}, {"stream", side.lane.name}};
}

/// A mistake in a loop races once in each round, and gets one entry.
Json json_of(const std::vector<Race>& races) {
  Json all = Json::array();
  std::map<std::array<std::string, 4>, std::size_t> entries;
  for (const Race& race : races) {
    const auto [entry, is_new] = entries.try_emplace(
        {race.earlier.site, race.earlier.name, race.later.site, race.later.name}, all.size());
    if (is_new) {
      all.push_back({{"certain", race.certain},
                     {"first", json_of(race.earlier)},
                     {"second", json_of(race.later)},
                     {"buffer", race.buffer},
                     {"count", 0}});
    }
    Json& count = all[entry->second]["count"];
    count = count.get<std::uint64_t>() + 1;
  }
  return all;
}

Json json_of(const ProcessDiagnosis& process) {
  Json json{{"schema", 1},
            {"program", process.program},
            {"pid", process.pid},
            {"device", process.trace.device},
            {"simulated", false},
            {"replayed_ms", process.replayed_ms},
            {"diagnosis", json_of(process.diagnosis)},
            {"phases", Json::array()},
            {"children", Json::array()},
            {"races", json_of(process.races)},
            {"setup", Json::array()},
            {"notes", process.notes}};
  for (const auto& [name, diagnosis] : process.phases)
    json["phases"].push_back({{"name", name}, {"diagnosis", json_of(diagnosis)}});
  for (const auto& [name, bytes, ms] : process.set_up)
    json["setup"].push_back({{"name", name}, {"bytes", bytes}, {"ms", ms}});
  return json;
}

Json json_of(const Sweep::Point& point) {
  Json json;
  json["schedule"] = detail::json_of(point.schedule);
  if (point.time) add(json, *point.time);
  if (point.predicted_ms > 0) json["predicted_ms"] = point.predicted_ms;
  json["automatic"] = point.automatic;
  json["verified"] = point.verified();
  if (!point.problem.empty()) json["problem"] = point.problem;
  return json;
}

}  // namespace

void write_json(std::ostream& out, const Schedule& schedule) {
  out << detail::to_text(detail::json_of(schedule));
}

void write_json(std::ostream& out, const Comparison& comparison) {
  Json json = json_of(comparison.setting);
  json["upload_bytes"] = comparison.upload_bytes;
  json["download_bytes"] = comparison.download_bytes;
  json["floor_ms"] = comparison.floor.time.median_ms;
  json["floor_kernels_ms"] = comparison.floor.kernels_ms;
  json["floor_link_ms"] = comparison.floor.link_ms;
  add(json, "overlap_speedup", comparison.overlap_speedup);
  add(json, "pinning_speedup", comparison.pinning_speedup);
  add(json, "pageable_speedup", comparison.pageable_speedup);
  for (const auto& row : comparison.rows) json["runs"].push_back(json_of(comparison, row));
  json["diagnosis"] = json_of(comparison.diagnosis);
  json["warnings"] = comparison.warnings;
  out << detail::to_text(json);
}

void write_json(std::ostream& out, const CaptureDiagnosis& capture) {
  const auto& processes = capture.processes;
  const ProcessDiagnosis none{.program = capture.program, .notes = {"it never used CUDA"}};
  Json json = json_of(processes.empty() ? none : processes.front());
  for (std::size_t i = 1; i < processes.size(); ++i)
    json["children"].push_back(json_of(processes[i]));
  json["failure"] = capture.failure.empty() ? Json() : Json(capture.failure);
  out << detail::to_text(json);
}

void write_json(std::ostream& out, const Sweep& sweep) {
  Json json = json_of(sweep.setting);
  json["memory"] = to_string(sweep.memory);
  json["baseline"] = json_of(sweep.baseline);
  json["automatic"] = json_of(sweep.automatic);
  json["best"] = json_of(sweep.best());
  json["points"] = Json::array();
  for (const auto& row : sweep.points) {
    for (const Sweep::Point& point : row) json["points"].push_back(json_of(point));
  }
  out << detail::to_text(json);
}

}  // namespace sluice
