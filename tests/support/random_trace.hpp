#pragma once

#include <random>

#include "support/traces.hpp"

namespace sluice::test {

/// Kernels, tasks and waits on every kind of lane, each touching a few of 64 bytes.
inline Trace random_trace(unsigned seed, std::uint32_t size) {
  using Kind = Operation::Kind;
  std::mt19937 random(seed);
  const auto below = [&](std::size_t n) { return static_cast<std::uint32_t>(random() % n); };
  HandTrace trace;
  for (const auto kind : {Lane::Kind::workers, Lane::Kind::thread, Lane::Kind::default_stream,
                          Lane::Kind::blocking_stream, Lane::Kind::blocking_stream,
                          Lane::Kind::non_blocking_stream}) {
    trace.lane("lane", kind);
  }
  for (std::uint32_t id = 0; id < size; ++id) {
    Operation operation{.lane = below(3) == 0 ? 1 : below(trace.lanes.size())};
    if (operation.lane < 3) operation.kind = Kind::host_task;
    if (operation.lane == 0) operation.kind = below(4) == 0 ? Kind::device_wait : Kind::host_wait;
    for (auto edges = id == 0 ? 0 : below(3); edges > 0; --edges) {
      operation.after.push_back(below(id));
    }
    operation.accesses = {{.address = below(56), .bytes = below(8), .writes = below(3) == 0}};
    trace.add(operation);
  }
  return trace;
}

}  // namespace sluice::test
