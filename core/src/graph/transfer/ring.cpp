#include "graph/transfer/ring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <sluice/error.hpp>

#include "logging.hpp"

namespace sluice::detail {
namespace {

constexpr std::uint64_t smallest_piece = 256;

}  // namespace

std::span<std::byte> Ring::take(std::uint64_t bytes) {
  if (used_ + std::min(bytes, size_.piece) > size_.piece) {
    ++current_;
    used_ = 0;
  }
  // A ring that was not expected to be needed still gets a piece, since the user may have unpinned
  // memory after the plan was made.
  size_.pieces = std::max<std::uint64_t>(size_.pieces, 1);
  if (current_ == pieces_.size() && current_ < size_.pieces) grow();
  current_ %= pieces_.size();
  const auto taken = pieces_[current_]->span(used_, std::min(bytes, size_.piece));
  used_ += round_up(taken.size(), smallest_piece);
  return taken;
}

void Ring::rewind() {
  current_ = 0;
  used_ = 0;
  for (std::size_t i = 0; i < pieces_.size(); ++i) label(i);
}

void Ring::grow() {
  const RingSize wanted = size_;
  while (pieces_.size() == current_ && current_ < size_.pieces) {
    try {
      pieces_.push_back(execution_.on(device_).pinned_pool.take(size_.piece, size_.piece, budget_));
      label(current_);
    } catch (const OutOfMemory&) {
      if (pieces_.empty() && size_.piece <= smallest_piece) throw;
      // Pinning was refused. With no piece yet, try much smaller ones, which leaves some pinned
      // memory for the other direction's ring. Otherwise make do with the pieces so far.
      if (pieces_.empty()) size_.piece = std::max(smallest_piece, size_.piece / 8);
      if (!pieces_.empty()) size_.pieces = pieces_.size();
    }
  }
  if (size_.bytes() < wanted.bytes() && !execution_.said_pinning_refused.test_and_set()) {
    log(LogLevel::warning,
        fmt::format("the system refused more pinned memory, so the {} has {} instead of {} and may "
                    "be slower",
                    name_, format_size(size_.bytes()), format_size(wanted.bytes())));
  }
}

void Ring::label(std::size_t piece) const {
  if (Recorder* const recorder = execution_.context().recorder()) {
    recorder->label({fmt::format("{} (piece {})", name_, piece), Memory::pinned,
                     reinterpret_cast<std::uintptr_t>(pieces_[piece]->data()), size_.piece});
  }
}

RingSizes size_rings(std::uint64_t up_bytes, std::uint64_t down_bytes, std::uint64_t budget) {
  const auto size = [](std::uint64_t bytes, std::uint64_t pieces) {
    // A small job still gets several pieces, so that its host copies overlap its transfers.
    const std::uint64_t piece =
        std::clamp<std::uint64_t>(std::bit_floor(bytes / 4), 256_KiB, largest_piece);
    return RingSize{piece,
                    std::min(pieces, 2 * divide_up(std::min<std::uint64_t>(bytes, 1_GiB), piece))};
  };
  RingSizes sizes{size(up_bytes, 8), size(down_bytes, 6)};
  while (sizes.bytes() > budget) {
    RingSize& larger = sizes.up.bytes() >= sizes.down.bytes() ? sizes.up : sizes.down;
    if (larger.bytes() == smallest_piece) break;
    // With four pieces, the workers and the link can each have their own; below that, smaller
    // pieces do better than fewer.
    (larger.pieces > 4 || larger.piece == smallest_piece) ? --larger.pieces : larger.piece /= 2;
  }
  // The workers go round the ring several times before they are a whole ring ahead of the link.
  sizes.backlog = std::min(sizes.up.bytes(), up_bytes / 8);
  return sizes;
}

}  // namespace sluice::detail
