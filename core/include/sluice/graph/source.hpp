#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace sluice {

/// A source that has been opened for one run.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Fills all of `into` with the bytes at `offset`, or throws.
  virtual void read(std::uint64_t offset, std::span<std::byte> into) = 0;
};

/// Where a known number of bytes come from: memory of any kind, or else a `Reader`.
struct Source {
  std::string name{};
  std::uint64_t bytes = 0;
  /// Borrowed. Used where `open` is empty.
  const void* memory = nullptr;
  /// Called at the start of each run.
  std::function<std::unique_ptr<Reader>()> open{};
  /// If true, several workers read at once and in any order, each a range that splits no number (no
  /// `float`, say). If false, one thread reads whole items from first to last.
  bool seekable = true;
  /// Whether a second run reads the same bytes.
  bool replayable = true;
  /// If set, a pipeline's plan asks before each run how many bytes have come to follow the first
  /// `bytes`, and reads those too.
  std::function<std::uint64_t(std::uint64_t bytes)> growth{};
};

}  // namespace sluice
