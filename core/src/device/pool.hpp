#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include <sluice/device/buffer.hpp>

namespace sluice::detail {

/// Keeps the blocks that plans have given back, since allocating is slow and freeing synchronises.
/// It must outlive its leases.
///
/// It holds at most twice as much as was on lease at once during the latest plans, and frees the
/// oldest idle blocks to keep to that. Twice, since a block serves plans that need from half its
/// size on: the blocks for plans of all smaller sizes then fit beside the largest.
class Pool {
 public:
  using Lease = std::shared_ptr<const Buffer<std::byte>>;

  /// How many plans count as the latest.
  static constexpr std::size_t remembered_plans = 16;

  Pool(Device device, Memory memory) : device_(std::move(device)), memory_(memory) {}

  /// A block of `bytes` to `most` bytes. Idle blocks are freed to keep the pool within `budget`.
  Lease take(std::uint64_t bytes, std::uint64_t most, std::uint64_t budget);

  /// Forgets what the oldest of the latest plans needed.
  void begin_plan();
  /// Frees all idle blocks.
  void trim();

  std::uint64_t idle_bytes() const;

 private:
  Buffer<std::byte> find_or_allocate(std::uint64_t bytes, std::uint64_t most, std::uint64_t budget);
  Buffer<std::byte> allocate(std::uint64_t bytes);
  std::uint64_t most_to_hold() const;
  void shrink_to(std::uint64_t bytes);

  Device device_;
  Memory memory_;
  mutable std::mutex mutex_;
  /// Oldest first.
  std::deque<Buffer<std::byte>> idle_;
  /// The bytes of all blocks, and of those that are not idle.
  std::uint64_t held_ = 0;
  std::uint64_t leased_ = 0;
  /// The most that was on lease from the beginning of each of the latest plans until the next.
  std::array<std::uint64_t, remembered_plans> peaks_{};
  std::size_t current_plan_ = 0;
};

}  // namespace sluice::detail
