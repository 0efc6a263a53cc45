#include "device/pool.hpp"

#include <algorithm>

#include <sluice/error.hpp>

#include "device/sharing_scope.hpp"

namespace sluice::detail {

Pool::Lease Pool::take(std::uint64_t bytes, std::uint64_t most, std::uint64_t budget) {
  if (bytes == 0) return std::make_shared<Buffer<std::byte>>();
  const auto give_back = [this](Buffer<std::byte>* block) {
    const std::unique_ptr<Buffer<std::byte>> owned(block);
    const std::lock_guard lock(mutex_);
    leased_ -= owned->size();
    idle_.push_back(std::move(*owned));
  };
  // Several plans that each have a share of a budget fill one pool.
  const std::uint64_t plans = SharingScope::sharer().count;
  budget = std::min(budget, UINT64_MAX / plans) * plans;
  return {new Buffer<std::byte>(find_or_allocate(bytes, most, budget)), give_back};
}

Buffer<std::byte> Pool::find_or_allocate(std::uint64_t bytes, std::uint64_t most,
                                         std::uint64_t budget) {
  const std::lock_guard lock(mutex_);
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    const bool fits = block->size() >= bytes && block->size() <= most;
    if (fits && (best == idle_.end() || block->size() < best->size())) best = block;
  }
  Buffer<std::byte> block;
  if (best != idle_.end()) {
    block = std::move(*best);
    idle_.erase(best);
    shrink_to(budget);
  } else {
    // Room is made first, so that the old blocks and the new one are never held together.
    const std::uint64_t limit = std::min(budget, std::max(most_to_hold(), 2 * (leased_ + bytes)));
    shrink_to(limit - std::min(limit, bytes));
    block = allocate(bytes);
    held_ += bytes;
  }
  leased_ += block.size();
  peaks_[current_plan_] = std::max(peaks_[current_plan_], leased_);
  return block;
}

Buffer<std::byte> Pool::allocate(std::uint64_t bytes) {
  const BufferOptions options{memory_,
                              memory_ == Memory::pinned ? "the pinned pool" : "the device pool"};
  try {
    return {device_, bytes, options};
  } catch (const OutOfMemory&) {
    if (idle_.empty()) throw;
    shrink_to(0);
    return {device_, bytes, options};
  }
}

void Pool::begin_plan() {
  const std::lock_guard lock(mutex_);
  current_plan_ = (current_plan_ + 1) % remembered_plans;
  peaks_[current_plan_] = leased_;
  shrink_to(most_to_hold());
}

void Pool::trim() {
  const std::lock_guard lock(mutex_);
  shrink_to(0);
}

std::uint64_t Pool::idle_bytes() const {
  const std::lock_guard lock(mutex_);
  return held_ - leased_;
}

std::uint64_t Pool::most_to_hold() const { return 2 * std::ranges::max(peaks_); }

void Pool::shrink_to(std::uint64_t bytes) {
  for (; held_ > bytes && !idle_.empty(); idle_.pop_front()) held_ -= idle_.front().size();
}

}  // namespace sluice::detail
