#include "device/pool.hpp"

#include <algorithm>

#include <sluice/error.hpp>

namespace sluice::detail {

Pool::Lease Pool::take(std::uint64_t bytes, std::uint64_t most, std::uint64_t budget) {
  if (bytes == 0) return std::make_shared<Buffer<std::byte>>();
  const auto give_back = [this](Buffer<std::byte>* block) {
    const std::unique_ptr<Buffer<std::byte>> owned(block);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(*owned));
  };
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
    trim(budget);
    return block;
  }

  const BufferOptions options{memory_,
                              memory_ == Memory::pinned ? "the pinned pool" : "the device pool"};
  trim(budget - std::min(budget, bytes));
  try {
    block = Buffer<std::byte>(device_, bytes, options);
  } catch (const OutOfMemory&) {
    if (idle_.empty()) throw;
    trim(0);
    block = Buffer<std::byte>(device_, bytes, options);
  }
  held_ += bytes;
  return block;
}

void Pool::trim(std::uint64_t limit) {
  for (; held_ > limit && !idle_.empty(); idle_.pop_front()) held_ -= idle_.front().size();
}

std::uint64_t Pool::idle_bytes() const {
  const std::lock_guard lock(mutex_);
  std::uint64_t bytes = 0;
  for (const auto& block : idle_) bytes += block.size();
  return bytes;
}

}  // namespace sluice::detail
