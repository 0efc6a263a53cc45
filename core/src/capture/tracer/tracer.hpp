// The tracer is the library that the CUDA driver loads into a program under `sluice diagnose`. It
// only records. Calls come from CUPTI's callbacks (calls.cpp), and the times on the device from its
// activity records (activities.cpp), which arrive later and must be flushed (flushing.cpp).
#pragma once

#include <cupti.h>

#include <cstdint>

#include "capture/tracer/kernels.hpp"
#include "capture/tracer/log.hpp"
#include "capture/tracer/sites.hpp"

namespace sluice::tracer {

struct Tracer {
  Log& log;
  /// CUPTI's time when tracing began.
  std::uint64_t origin = 0;
  Sites sites{log};
  Kernels kernels{log};

  /// One of CUPTI's times, as the log gives it: in nanoseconds since tracing began.
  std::uint64_t since_start(std::uint64_t time) const { return time > origin ? time - origin : 0; }
};

// Each of these keeps the reference for the rest of the process.
CUptiResult trace_calls(Tracer& tracer);
CUptiResult trace_activities(Tracer& tracer);
/// Flushes the activity records many times a second, at exit, and before a signal ends the process.
void keep_flushing(const Log& log);

void stop_tracing_activities();

/// Writes the times of all work that has ended to the log.
void flush();

}  // namespace sluice::tracer
