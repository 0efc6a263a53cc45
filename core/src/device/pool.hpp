#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include <sluice/device/buffer.hpp>

namespace sluice::detail {

/// Keeps the blocks that plans have given back, since allocating is slow and freeing synchronises.
/// It must outlive its leases.
class Pool {
 public:
  using Lease = std::shared_ptr<const Buffer<std::byte>>;

  Pool(Device device, Memory memory) : device_(std::move(device)), memory_(memory) {}

  /// A block of `bytes` to `most` bytes. Idle blocks are freed to keep the pool within `budget`.
  Lease take(std::uint64_t bytes, std::uint64_t most, std::uint64_t budget);

  std::uint64_t idle_bytes() const;

 private:
  Buffer<std::byte> find_or_allocate(std::uint64_t bytes, std::uint64_t most, std::uint64_t budget);
  void trim(std::uint64_t limit);

  Device device_;
  Memory memory_;
  mutable std::mutex mutex_;
  /// Oldest first.
  std::deque<Buffer<std::byte>> idle_;
  std::uint64_t held_ = 0;
};

}  // namespace sluice::detail
