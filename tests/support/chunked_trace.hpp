#pragma once

#include <algorithm>

#include <sluice/units.hpp>

#include "support/traces.hpp"

namespace sluice::test {

/// A job of an upload, a kernel and a download for each chunk, with a stream for each slot.
struct ChunkedJob {
  std::uint64_t up = 1_GiB;
  /// For the whole job.
  double kernel_ms = 0;
  std::uint64_t down = 1_GiB;
  std::uint32_t chunks = 64;
  std::uint32_t streams = 4;
  bool breadth_first = false;
  Memory memory = Memory::pinned;
  std::uint32_t devices = 1;

  HandTrace trace() const {
    using Kind = Operation::Kind;
    HandTrace result;
    const std::uint32_t slots = streams * devices;
    for (std::uint32_t slot = 0; slot < slots; ++slot) {
      result.lane("slot", Lane::Kind::non_blocking_stream, slot % devices);
    }
    const std::uint32_t batch = breadth_first ? slots : 1;
    for (std::uint32_t first = 0; first < chunks; first += batch) {
      for (Operation step :
           {Operation{.kind = Kind::upload, .bytes = up / chunks, .memory = memory},
            Operation{.name = "work", .cost = {.ms = kernel_ms / chunks}},
            Operation{.kind = Kind::download, .bytes = down / chunks, .memory = memory}}) {
        for (auto chunk = first; chunk < std::min(chunks, first + batch); ++chunk) {
          step.lane = 1 + chunk % slots;
          step.chunk = chunk;
          result.add(step);
        }
      }
    }
    for (std::uint32_t index = 0; index < devices; ++index) {
      result.add({.kind = Kind::device_wait, .device = index});
    }
    return result;
  }
};

}  // namespace sluice::test
