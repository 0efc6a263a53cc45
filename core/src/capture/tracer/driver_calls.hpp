#pragma once

#include <optional>
#include <string_view>

#include "capture/tracer/kernels.hpp"
#include "capture/tracer/log.hpp"

namespace sluice::tracer {

/// A call to the driver that has just succeeded.
struct DriverCall {
  /// CUPTI's struct of its arguments.
  const void* arguments;
  /// Whether a null stream means the thread's own default stream.
  bool per_thread;
  /// Of a launch.
  const char* kernel_name;
  Kernels& kernels;
};

/// How a function of the driver is recorded.
struct Decoder {
  /// The kind of its record.
  std::string_view kind;
  /// Adds the fields that are particular to that kind. Null if there are none.
  void (*describe)(Line&, const DriverCall&) = nullptr;
  /// It only asks whether work has ended, and programs call it in a loop.
  bool polls = false;
  bool per_thread = false;
};

/// Unset for a function that has no bearing on order or time.
std::optional<Decoder> decoder_for(std::string_view function);

}  // namespace sluice::tracer
