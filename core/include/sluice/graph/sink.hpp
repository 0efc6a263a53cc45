#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>

namespace sluice {

/// A sink that has been opened for one run. If the run fails, it is destroyed without `finish`.
class Writer {
 public:
  virtual ~Writer() = default;

  /// Puts all of `from` at `offset`, or throws. It may not keep `from`.
  virtual void write(std::uint64_t offset, std::span<const std::byte> from) = 0;

  /// The whole run has succeeded, and wrote `bytes` here.
  virtual void finish(std::uint64_t /*bytes*/) {}
};

/// Where bytes go: memory of any kind, or else a `Writer`.
struct Sink {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  std::string name{};
  /// The room there is.
  std::uint64_t bytes = unlimited;
  /// Borrowed. Used where `open` is empty.
  void* memory = nullptr;
  /// Called at the start of each run.
  std::function<std::unique_ptr<Writer>()> open{};
  /// If true, several workers write at once and in any order, each a range that splits no number
  /// (no `float`, say). If false, one thread writes whole items from first to last.
  bool seekable = true;
  /// If set, it is told after each successful run how many bytes were written.
  std::function<void(std::uint64_t)> written{};
  /// If set, returns the memory that the writer will overwrite or free, so that an input which
  /// overlaps that memory can be refused.
  std::function<std::span<const std::byte>()> replaces{};
  /// Set if several processes can each write a part. Each process calls it before `open`, all with
  /// the same fresh `key`. One process is the `owner`, which opens first and finishes last.
  std::function<void(std::uint64_t key, bool owner)> join{};
};

}  // namespace sluice
