#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/execution_state.hpp"

namespace sluice::detail {

/// Smaller copies leave gaps on the link, and larger ones gain nothing.
constexpr std::uint64_t largest_piece = 4_MiB;

struct RingSize {
  /// The most that one staged copy moves.
  std::uint64_t piece = 0;
  std::uint64_t pieces = 0;

  std::uint64_t bytes() const { return piece * pieces; }
};

/// Pinned memory that staged copies use in turn. Nothing here waits: reuse is safe since tasks that
/// touch the same bytes get an edge. Pieces are pinned only when they are reached.
class Ring {
 public:
  Ring(ExecutionState& execution, std::uint32_t device, std::string name, RingSize size,
       std::uint64_t budget)
      : execution_(execution),
        device_(device),
        name_(std::move(name)),
        size_(size),
        budget_(budget) {}

  /// The next `bytes`, or a whole piece if that is less.
  std::span<std::byte> take(std::uint64_t bytes);

  std::uint64_t piece_bytes() const { return size_.piece; }

  /// Goes back to the first piece at the start of a run, so that each run uses the same pieces.
  void rewind();

 private:
  void grow();
  void label(std::size_t piece) const;

  ExecutionState& execution_;
  std::uint32_t device_;
  std::string name_;
  RingSize size_;
  std::uint64_t budget_;
  std::vector<Pool::Lease> pieces_;
  std::size_t current_ = 0;
  std::uint64_t used_ = 0;
};

/// Rings for a device's uploads and downloads. They are apart so that neither waits for the other.
struct RingSizes {
  RingSize up;
  RingSize down;
  /// The bytes that wait in `up` for their upload, for most of a run.
  std::uint64_t backlog = 0;

  std::uint64_t bytes() const { return up.bytes() + down.bytes(); }
};

/// The rings for staging that many bytes each way within `budget`. They exceed the budget only if
/// it cannot hold one piece of the smallest size for each ring.
RingSizes size_rings(std::uint64_t up_bytes, std::uint64_t down_bytes, std::uint64_t budget);

}  // namespace sluice::detail
