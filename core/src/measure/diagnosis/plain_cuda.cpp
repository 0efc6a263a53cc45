// A program that was not written for Sluice has no chunks, slots or schedule. Its losses are found
// in the same way as a plan's, and get their names and their cures here.

#include "measure/diagnosis/plain_cuda.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <sluice/model/simulate.hpp>
#include <sluice/trace/order.hpp>
#include <sluice/units.hpp>

#include "measure/diagnosis/what_if.hpp"

namespace sluice::detail {
namespace {

using Kind = Operation::Kind;

struct Explanation {
  Cause cause;
  /// {} is the operation at fault.
  std::string_view text;
  std::string advice;
};

constexpr std::string_view use_streams =
    "deal the chunks out to three or more streams (cudaStreamCreate), each with device buffers of "
    "its own";

bool has_one_stream(const History& history) {
  std::map<std::uint32_t, std::set<std::uint32_t>> streams_of_device;
  for (const auto& engine : history.engines()) {
    for (const OperationId id : engine)
      streams_of_device[history[id].device].insert(history[id].lane);
  }
  return std::ranges::all_of(streams_of_device,
                             [](const auto& one) { return one.second.size() == 1; });
}

/// Whether the stream makes copies both ways, and runs no kernel.
bool is_copy_stream(const Trace& trace, std::uint32_t lane) {
  const auto has = [&](Kind kind) {
    return std::ranges::any_of(trace.operations, [&](const Operation& operation) {
      return operation.lane == lane && operation.kind == kind;
    });
  };
  return has(Kind::upload) && has(Kind::download) && !has(Kind::kernel);
}

Explanation explain_stop(const Operation& stop) {
  const Cause cause = Cause::blocked_host;
  if (stop.kind == Kind::allocate && stop.name.find("Async") != std::string::npos) {
    return {cause, "{} holds the host while its pool grows, each time round the loop",
            "raise the pool's cudaMemPoolAttrReleaseThreshold, so that it keeps its memory; or "
            "allocate once before the loop"};
  }
  if (stop.kind == Kind::allocate || stop.kind == Kind::release) {
    return {
        cause,
        stop.kind == Kind::release ? "{} waits until the device is idle, each time round the loop"
                                   : "{} holds the host, each time round the loop",
        "create and allocate once before the loop and free after it, or use cudaMallocAsync and "
        "cudaFreeAsync"};
  }
  if (stop.kind != Kind::host_wait && stop.kind != Kind::device_wait) {
    return {cause, "{} takes so long that the device runs dry",
            "make that call earlier, or from another thread"};
  }
  if (stop.name.find("Memcpy") != std::string::npos) {
    return {cause, "{} waits for its copy, so the device runs dry before it gets more work",
            "use cudaMemcpyAsync, and wait only where the host needs a result"};
  }
  return {cause, "the host waits in {}, so the device runs dry before it gets more work",
          "issue the next work before that wait, or wait once after the loop; between streams, use "
          "cudaStreamWaitEvent"};
}

Explanation explain(Cause cause, const Operation& culprit, const History& history) {
  switch (cause) {
    case Cause::pageable_copies:
      return {cause, "{} uses pageable memory, which CUDA stages slowly while it holds the host",
              "allocate that memory with cudaMallocHost, or pin it with cudaHostRegister"};
    case Cause::default_stream:
      return {
          cause, "{} is on the default stream, which takes turns with all blocking streams",
          "give it the stream of the work that it belongs to: the fourth argument in <<<>>>, or "
          "the last of an Async call"};
    case Cause::blocked_host:
      return explain_stop(culprit);
    case Cause::host_computes:
      return {cause, "the device is idle while the host runs code of its own, before {}",
              "issue the device's next work before that code, so that the two run at once; or make "
              "that code faster"};
    case Cause::slow_host_stage:
      return {cause, "the device waits for the host function of {}",
              "make the function shorter, or give it a stream that no device work is behind"};
    case Cause::issue_order:
      return {cause,
              "{} is ready, but a waiting operation of another stream is ahead of it in a hardware "
              "queue",
              "set CUDA_DEVICE_MAX_CONNECTIONS to the number of streams (at most 32), or issue the "
              "first operation of every stream, then the second of each, and so on"};
    case Cause::chunks_too_small:
      if (culprit.kind == Kind::kernel) {
        return {cause, "{} is so short that launches and latencies take much of the time",
                "give each launch more to do, fuse kernels, or launch them as a CUDA graph"};
      }
      return {cause, "{} moves so little that calls and latencies take much of the time",
              "join the small copies into a few of 4 MiB or more, and their kernels likewise"};
    case Cause::too_few_slots:
      if (has_one_stream(history)) {
        return {Cause::one_stream,
                "all work is on one stream, so {} waits for work that it does not need",
                std::string(use_streams)};
      }
      if (is_copy_stream(history.trace(), culprit.lane)) {
        return {Cause::issue_order,
                "{} is issued behind a download on the same stream, which waits for its kernel",
                "give the uploads and the downloads a stream each"};
      }
      return {cause, "{} waits for an earlier chunk to give up its stream or its buffers",
              "use more streams, each with device buffers of its own"};
    case Cause::chunks_too_large:
      if (has_one_stream(history)) {
        return {Cause::one_stream, "all work is on one stream, so nothing overlaps {}",
                fmt::format("cut the data into chunks, copy them with cudaMemcpyAsync from pinned "
                            "memory, and {}",
                            use_streams)};
      }
      return {cause, "nothing overlaps the first upload or the last download, as around {}",
              "cut the data into more and smaller chunks"};
    default:
      return {cause, "engines stand idle as the work begins and ends, as around {}",
              "give the same loop more data, so that its start and its end matter less"};
  }
}

std::string mention(const History& history, OperationId id) {
  // The host's own code is named after the call that ends it.
  if (history[id].kind == Kind::host_access && id + 1 < history.trace().operations.size()) ++id;
  const Operation& operation = history[id];
  const std::string name = operation.kind == Kind::kernel
                               ? fmt::format("kernel \"{}\"", operation.name)
                               : operation.name;
  return operation.site.empty() ? name : fmt::format("{} ({})", name, operation.site);
}

/// The host's side of all pageable copies, with each byte counted once.
double pageable_bytes(const Trace& trace) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (const Operation& copy : trace.operations) {
    for (const TracedAccess& access : copy.accesses) {
      if (is_pageable_copy(copy) && access.writes == (copy.kind == Kind::download))
        ranges.emplace_back(access.address, access.address + access.bytes);
    }
  }
  std::ranges::sort(ranges);
  double bytes = 0;
  std::uint64_t covered = 0;
  for (const auto& [first, end] : ranges) {
    if (end > std::max(first, covered))
      bytes += static_cast<double>(end - std::max(first, covered));
    covered = std::max(covered, end);
  }
  return bytes;
}

}  // namespace

std::vector<Finding> plain_cuda_findings(const std::map<Cause, Loss>& losses,
                                         const History& history, const Trace& replay,
                                         double split_gain_ms) {
  const double replay_ms = ms_without({}, replay, history);
  // A cure that takes away most of the time takes away most of the model's error too.
  const double measured_over_model = replay_ms > 0 ? extent(replay).length() / replay_ms : 1;
  double dearest_ms = 0;
  for (const auto& [cause, loss] : losses) dearest_ms = std::max(dearest_ms, loss.ms);
  std::vector<Finding> findings;
  for (const auto& [cause, loss] : losses) {
    const Blame blame{cause, loss.operation};
    Explanation explanation = explain(cause, history[loss.operation], history);
    double gain_ms = cause == Cause::chunks_too_large
                         ? split_gain_ms
                         : replay_ms - ms_without({blame}, replay, history);
    // With one stream, work takes turns whether or not the host waits. Both must then change.
    if (cause == Cause::blocked_host && gain_ms < loss.ms / 2 && has_one_stream(history)) {
      const double both_ms =
          replay_ms - ms_without({{Cause::one_stream, loss.operation}, blame}, replay, history);
      if (both_ms > 2 * gain_ms + loss.ms / 10) {
        gain_ms = both_ms;
        explanation.advice += fmt::format("; and {}", use_streams);
      }
    }
    // Host code that runs beside the device already may still outlast it a little.
    if (cause == Cause::host_computes && loss.ms < dearest_ms && gain_ms < 0.01 * replay_ms)
      continue;
    Finding finding{
        .cause = explanation.cause,
        .cost_ms = loss.ms,
        .gain_ms = std::max(gain_ms, 0.0) * std::min(measured_over_model, 1.0),
        .text = fmt::format(fmt::runtime(explanation.text), mention(history, loss.operation)),
        .advice = std::move(explanation.advice),
        .where = history[loss.operation].site};
    if (cause == Cause::pageable_copies)
      finding.setup_ms = pageable_bytes(replay) / 1_GiB * history.profile().pin_ms_per_gib;

    // Two losses can get one name. The finding then speaks of the dearer.
    const auto same = std::ranges::find(findings, finding.cause, &Finding::cause);
    if (same == findings.end()) {
      findings.push_back(std::move(finding));
      continue;
    }
    const double cost_ms = same->cost_ms + finding.cost_ms;
    if (finding.cost_ms > same->cost_ms) *same = std::move(finding);
    same->cost_ms = cost_ms;
  }
  return findings;
}

}  // namespace sluice::detail
