#pragma once

#include <cstdint>
#include <string>

#include <sluice/trace/trace.hpp>

namespace course {

/// A condition on how an exercise is solved.
struct Rule {
  const char* text;
  /// How a simulated run breaks it, or empty. `bytes` is the size of the job's output.
  std::string (*breach)(const sluice::Trace& trace, std::uint64_t bytes);
};

extern const Rule no_events;
extern const Rule stream_per_engine;
extern const Rule host_never_waits;
extern const Rule host_waits_only_for_uploads;
extern const Rule little_pinned_memory;
extern const Rule little_device_memory;
extern const Rule prompt_replies;
extern const Rule small_graphs;
extern const Rule each_byte_crosses_once;

/// The bytes that all operations of one kind have moved.
std::uint64_t bytes_moved(const sluice::Trace& trace, sluice::Operation::Kind kind);

}  // namespace course
