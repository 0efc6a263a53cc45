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
  /// The last step of finishing, which shows the result. The writer must outlive it.
  using Commit = std::function<void()>;

  virtual ~Writer() = default;

  /// Puts all of `from` at `offset`, or throws. It may not keep `from`.
  virtual void write(std::uint64_t offset, std::span<const std::byte> from) = 0;

  /// The whole run has succeeded, and wrote `bytes` here.
  virtual void finish(std::uint64_t /*bytes*/) {}

  /// Does what `finish` does, but may leave the last step to the caller. A run calls this for all
  /// its writers before it commits any, so a failure in one leaves all its files as they were.
  [[nodiscard]] virtual Commit finish_deferred(std::uint64_t bytes) {
    finish(bytes);
    return {};
  }
};

/// A writer that has such a last step, or that wraps one which may have, such as a file's.
class DeferringWriter : public Writer {
 public:
  void finish(std::uint64_t bytes) final {
    if (const Commit commit = finish_deferred(bytes)) commit();
  }

  [[nodiscard]] Commit finish_deferred(std::uint64_t bytes) override = 0;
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
  /// Tells apart what writers write to, as an absolute path does. Two sinks of one job that have
  /// the same identity are refused, unless it is empty.
  std::string identity{};
  /// Whether `name` stands for a descriptor that this process has open, as /dev/stdout does. Such a
  /// name says nothing of the file behind it.
  bool is_descriptor = false;
};

}  // namespace sluice
