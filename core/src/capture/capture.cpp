#include <sluice/capture/capture.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <limits>
#include <system_error>

#include <sluice/error.hpp>
#include <sluice/trace/order.hpp>

#include "capture/import.hpp"
#include "trace/well_formed.hpp"

namespace sluice {

Capture Capture::read(std::istream& in, const std::string& name) {
  capture::CaptureFile file = capture::read_records(in, name);
  std::vector<std::pair<double, CapturedProcess>> by_use;
  for (capture::ProcessLog& log : file.logs) {
    // The tracer is also loaded into a process that only marks NVTX ranges or counts the GPUs.
    if (log.calls.empty() && log.refusal.empty()) continue;
    auto& [busy_ms, process] = by_use.emplace_back(0, capture::import_process(std::move(log)));
    for (const Operation& operation : process.trace.operations) busy_ms += operation.cost.ms;
  }
  std::ranges::sort(by_use, std::greater(), [](const auto& one) { return one.first; });
  for (auto& [busy_ms, process] : by_use) file.header.processes.push_back(std::move(process));
  return std::move(file.header);
}

Capture Capture::load(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) {
    throw InputError(fmt::format(
        "cannot read the capture {}: {}; check its name, or put -- before a program to run it",
        path.string(), std::generic_category().message(errno)));
  }
  return read(in, path.string());
}

Trace part_of(const Trace& trace, Stretch stretch) {
  detail::check_well_formed(trace);
  if (stretch.first > stretch.end || stretch.end > trace.operations.size()) {
    throw InputError(
        fmt::format("operations {} to {} are not in a trace of {}; choose some that are",
                    stretch.first, stretch.end, trace.operations.size()));
  }
  Trace part{.times = trace.times,
             .device = trace.device,
             .workers = trace.workers,
             .lanes = trace.lanes,
             .buffers = trace.buffers,
             .operations = {trace.operations.begin() + stretch.first,
                            trace.operations.begin() + stretch.end},
             .captured = trace.captured};
  double start = std::numeric_limits<double>::infinity();
  for (const Operation& operation : part.operations) {
    if (trace.lanes[operation.lane].kind != Lane::Kind::issuer)
      start = std::min(start, operation.call.start);
  }
  for (Operation& operation : part.operations) {
    std::erase_if(operation.after, [&](OperationId other) { return other < stretch.first; });
    for (OperationId& other : operation.after) other -= stretch.first;
    // Another thread may have been in the middle of something when the stretch began.
    if (operation.call.start >= start || !std::isfinite(start)) continue;
    operation.call = operation.time = {start, std::max(start, operation.call.end)};
    if (operation.call_ms)
      operation.call_ms = std::min(*operation.call_ms, operation.call.length());
  }
  return part;
}

std::vector<Race> find_races(const CapturedProcess& process) {
  std::vector<Race> races = find_races(process.trace);
  std::erase_if(races, [&](const Race& race) {
    const auto& operations = process.trace.operations;
    return process.has_unseen_order &&
           operations[race.earlier.id].time.end <= operations[race.later.id].time.start;
  });
  return races;
}

}  // namespace sluice
