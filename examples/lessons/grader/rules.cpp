#include "grader/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include <sluice/trace/order.hpp>
#include <sluice/units.hpp>

#include "stand_in/stand_in.hpp"
#include "watch/watch.hpp"

namespace course {
namespace {

using sluice::Operation;
using sluice::Trace;
using Kind = Operation::Kind;

bool is_work(const Operation& operation) {
  return operation.kind == Kind::upload || operation.kind == Kind::kernel ||
         operation.kind == Kind::download;
}

/// From the first copy or kernel that is issued to the last.
std::span<const Operation> while_issuing(const Trace& trace) {
  const auto& all = trace.operations;
  const auto first = std::ranges::find_if(all, is_work);
  if (first == all.end()) return {};
  return {first, std::find_if(all.rbegin(), all.rend(), is_work).base()};
}

/// The waits of Sluice's own planner are not the student's.
bool waits_for_gpu(const Operation& operation) {
  return !operation.by_planner && operation.name != thread_wait_name &&
         (operation.kind == Kind::host_wait || operation.kind == Kind::device_wait ||
          operation.kind == Kind::release);
}

/// Whether the last work on a stream, up to operation `id`, is an upload, or there is none.
bool marks_an_upload(const Trace& trace, sluice::OperationId id) {
  for (sluice::OperationId other = id + 1; other-- > 0;) {
    const Operation& operation = trace.operations[other];
    if (operation.lane == trace.operations[id].lane && is_work(operation))
      return operation.kind == Kind::upload;
  }
  return true;
}

/// Empty if the most that is held at once is at most half of `bytes`.
std::string excess_of(const Trace& trace, sluice::Memory memory, std::uint64_t bytes) {
  std::int64_t held = 0;
  std::int64_t most = 0;
  for (const Operation& operation : trace.operations) {
    if (operation.memory != memory) continue;
    if (operation.kind == Kind::allocate) held += static_cast<std::int64_t>(operation.bytes);
    if (operation.kind == Kind::release) held -= static_cast<std::int64_t>(operation.bytes);
    most = std::max(most, held);
  }
  const auto peak = static_cast<std::uint64_t>(most);
  // Buffers are rounded up, since the chunks are not all of one size.
  constexpr std::uint64_t rounding = 64 << 10;
  if (peak <= bytes / 2 + rounding) return {};
  return fmt::format("it takes {} for an input of {}", sluice::format_size(peak),
                     sluice::format_size(bytes));
}

}  // namespace

std::uint64_t bytes_moved(const Trace& trace, Kind kind) {
  std::uint64_t bytes = 0;
  for (const Operation& operation : trace.operations)
    bytes += operation.kind == kind ? operation.bytes : 0;
  return bytes;
}

const Rule no_events{
    "no stream waits for an event", [](const Trace& trace, std::uint64_t) -> std::string {
      const auto wait = std::ranges::find(trace.operations, Kind::wait, &Operation::kind);
      return wait == trace.operations.end() ? "" : wait->site + " makes one wait";
    }};

const Rule stream_per_engine{
    "each stream holds only uploads, only kernels or only downloads",
    [](const Trace& trace, std::uint64_t) -> std::string {
      std::map<std::uint32_t, Kind> kinds;
      for (const Operation& operation : trace.operations) {
        if (is_work(operation) &&
            kinds.try_emplace(operation.lane, operation.kind).first->second != operation.kind)
          return operation.site + " mixes them";
      }
      return {};
    }};

const Rule host_never_waits{"the host does not wait for the GPU until it has issued everything",
                            [](const Trace& trace, std::uint64_t) -> std::string {
                              const auto issuing = while_issuing(trace);
                              const auto wait = std::ranges::find_if(issuing, waits_for_gpu);
                              return wait == issuing.end() ? "" : wait->site + " waits";
                            }};

const Rule host_waits_only_for_uploads{
    "until it has issued everything, the host waits for nothing but uploads",
    [](const Trace& trace, std::uint64_t) -> std::string {
      const auto is_upload = [&](sluice::OperationId id) { return marks_an_upload(trace, id); };
      for (const Operation& wait : while_issuing(trace)) {
        if (waits_for_gpu(wait) &&
            (wait.kind != Kind::host_wait || !std::ranges::all_of(wait.after, is_upload)))
          return wait.site + " waits for more";
      }
      return {};
    }};

const Rule little_pinned_memory{
    "all uploads come from pinned buffers that hold at most half of the input",
    [](const Trace& trace, std::uint64_t bytes) -> std::string {
      const auto pageable = std::ranges::find_if(trace.operations, sluice::is_pageable_copy);
      if (pageable != trace.operations.end()) return pageable->site + " copies pageable memory";
      const bool allocates = std::ranges::any_of(trace.operations, [](const Operation& operation) {
        return operation.kind == Kind::allocate && operation.memory == sluice::Memory::pinned;
      });
      return allocates ? excess_of(trace, sluice::Memory::pinned, bytes) : "it allocates none";
    }};

const Rule little_device_memory{"the device's buffers hold at most half as much as the input",
                                [](const Trace& trace, std::uint64_t bytes) {
                                  return excess_of(trace, sluice::Memory::device, bytes);
                                }};

const Rule prompt_replies{
    "each request is answered within 0.1 ms", [](const Trace& trace, std::uint64_t) -> std::string {
      double arrival = 0;
      double slowest = 0;
      for (const Operation& operation : trace.operations) {
        if (operation.name == stand_in::arrival_name) arrival = operation.time.end;
        if (operation.name == stand_in::reply_name)
          slowest = std::max(slowest, operation.time.end - arrival);
      }
      return slowest <= 0.1 ? "" : fmt::format("one takes {:.2f} ms, simulated", slowest);
    }};

const Rule small_graphs{
    "at most 200 calls are captured in all", [](const Trace& trace, std::uint64_t) -> std::string {
      const auto calls =
          std::ranges::count(trace.operations, stand_in::captured_call_name, &Operation::name);
      return calls <= 200 ? "" : fmt::format("{} are", calls);
    }};

const Rule each_byte_crosses_once{"the two inputs go up once, and only the result comes down",
                                  [](const Trace& trace, std::uint64_t bytes) -> std::string {
                                    const std::uint64_t up = bytes_moved(trace, Kind::upload);
                                    const std::uint64_t down = bytes_moved(trace, Kind::download);
                                    if (up <= 2 * bytes && down <= bytes) return {};
                                    return fmt::format("{} go up and {} come down",
                                                       sluice::format_size(up),
                                                       sluice::format_size(down));
                                  }};

}  // namespace course
