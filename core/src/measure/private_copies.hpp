#pragma once

#include <cstddef>
#include <span>
#include <stop_token>
#include <vector>

#include <sluice/device/buffer.hpp>

#include "measure/replay.hpp"

namespace sluice::detail {

/// Private copies of sources, in one kind of host memory. Throws `OutOfMemory`.
class Inputs {
 public:
  Inputs(const Device& device, const std::vector<Source>& from, Memory memory,
         const std::stop_token& stop);

  const std::vector<Source>& sources() const { return sources_; }

 private:
  std::vector<Buffer<std::byte>> buffers_;
  std::vector<Source> sources_;
};

/// Room for a program's outputs, in one kind of host memory. Throws `OutOfMemory`.
class Outputs {
 public:
  Outputs(const Device& device, const Replay& replay, Memory memory);
  // The sinks point into it.
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

  const std::vector<Sink>& sinks() const { return sinks_; }

  /// Fills them, and forgets the lengths of the ragged ones.
  void poison(std::byte value);
  /// What the last run wrote to one, in host memory.
  std::span<const std::byte> written(std::size_t output);
  /// Takes what the last run wrote to `other`.
  void assign(Outputs& other);

 private:
  struct Output {
    Buffer<std::byte> host{};
    /// Empty unless the job writes to device memory.
    Buffer<std::byte> device{};
    bool ragged = false;
    std::uint64_t bytes = 0;
  };

  void copy(std::span<std::byte> to, std::span<const std::byte> from) const;

  Device device_;
  std::vector<Output> outputs_;
  std::vector<Sink> sinks_;
};

}  // namespace sluice::detail
