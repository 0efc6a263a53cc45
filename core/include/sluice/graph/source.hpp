#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <sluice/units.hpp>

namespace sluice {

/// A source that has been opened for one run.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Fills all of `into` with the bytes at `offset`, or throws.
  virtual void read(std::uint64_t offset, std::span<std::byte> into) = 0;

  /// The same, but a source of unknown length may end first. Returns how many bytes came.
  virtual std::uint64_t read_up_to(std::uint64_t offset, std::span<std::byte> into) {
    read(offset, into);
    return into.size();
  }
};

/// The reader of a source of unknown length.
class OpenEndedReader : public Reader {
 public:
  explicit OpenEndedReader(std::string name) : name_(std::move(name)) {}

  /// Throws `InputError` if the source ends first.
  void read(std::uint64_t offset, std::span<std::byte> into) final;
  std::uint64_t read_up_to(std::uint64_t offset, std::span<std::byte> into) override = 0;

 private:
  std::string name_;
};

/// Where bytes come from: memory of any kind, or else a `Reader`.
struct Source {
  /// For `bytes`, where only reading tells. Such a source has an `OpenEndedReader`, and is not
  /// seekable.
  static constexpr std::uint64_t unknown = std::numeric_limits<std::uint64_t>::max();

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
  /// Lives as long as any copy of the source does. Set it to what owns `memory`, and a pipeline
  /// that reads the source borrows nothing.
  std::shared_ptr<const void> owner{};
};

/// A seekable source as it is. Any other is read to its end now, in pieces of 1 MiB: into memory if
/// it is small, and else into a `TemporaryFile`. Throws what its reader or that file throws.
Source make_seekable(Source source);

/// The same bytes in order, read by a thread that starts now, so that decoding overlaps whatever
/// the caller does next, such as starting CUDA. The thread reads whole items, and stays at most 128
/// MiB ahead until the first read, and 8 MiB after. Memory, and a source with larger items than
/// that, is returned as it is.
Source read_ahead(Source source, Count item_bytes = 1);

}  // namespace sluice
