#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice::test {

/// A trace that is written by hand.
struct HandTrace : Trace {
  std::uint32_t lane(std::string name, Lane::Kind kind = Lane::Kind::non_blocking_stream,
                     std::uint32_t on_device = 0) {
    lanes.push_back({.kind = kind, .name = std::move(name), .device = on_device});
    return static_cast<std::uint32_t>(lanes.size() - 1);
  }

  OperationId add(Operation operation) {
    if (operation.lane != 0) operation.device = lanes.at(operation.lane).device;
    operations.push_back(std::move(operation));
    return static_cast<OperationId>(operations.size() - 1);
  }

  /// Of a stream, or of the issuer on lane 0.
  OperationId wait(std::uint32_t on_lane, OperationId other) {
    return add({.kind = on_lane == 0 ? Operation::Kind::host_wait : Operation::Kind::wait,
                .lane = on_lane,
                .after = {other}});
  }
};

}  // namespace sluice::test
