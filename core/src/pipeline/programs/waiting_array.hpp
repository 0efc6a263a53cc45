#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <sluice/pipeline/program.hpp>

namespace sluice::detail {

/// Where one pass of a chain leaves its result for the next.
struct WaitingArray {
  /// It lies on the device if it has at most `device_room` bytes. Otherwise it is in a temporary
  /// file if any of the chain's `ports` is a file, which may be larger than memory, and else in
  /// ordinary memory.
  WaitingArray(const std::string& name, std::uint64_t bytes, const Runtime& runtime,
               std::uint64_t device_room, const Ports& ports);

  Sink sink;
  Source source;
  std::shared_ptr<const void> owner;
  std::uint64_t device_bytes = 0;
};

}  // namespace sluice::detail
