#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include <sluice/device/access.hpp>

#include "watch/sites.hpp"

namespace course {

/// What one thread's own code has read and written since the last call. A loop over an array comes
/// here one item at a time, and is kept as one range.
class AccessLog {
 public:
  /// What one instruction, or one call of `memcpy`, has touched.
  struct Entry {
    Stack stack{};
    sluice::Accesses accesses{};
    std::uint64_t bytes = 0;
  };

  /// Whether the memory at an address is worth logging. It is asked once for each range.
  using Filter = std::function<bool(const void*)>;

  explicit AccessLog(Filter is_watched) : is_watched_(std::move(is_watched)) {}

  void add(const void* instruction, sluice::Access access);
  /// Empties it.
  std::vector<Entry> take();

 private:
  struct Range {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    bool watched = false;
  };
  struct Instruction {
    const void* address = nullptr;
    /// What it is reading and what it is writing, which the next access may lengthen.
    std::array<Range, 2> open{};
    Entry entry{};

    void close(bool writes);
  };

  Filter is_watched_;
  /// Another thread may take the entries.
  std::mutex mutex_;
  std::vector<Instruction> instructions_;
};

}  // namespace course
