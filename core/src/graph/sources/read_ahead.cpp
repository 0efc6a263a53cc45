#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <sluice/error.hpp>
#include <sluice/graph/float16.hpp>
#include <sluice/graph/source.hpp>
#include <sluice/graph/stop.hpp>
#include <sluice/units.hpp>

#include "device/stop_scope.hpp"
#include "graph/sources/any_reader.hpp"

namespace sluice {
namespace {

/// Until the first read. It is about what a decoder makes while CUDA starts.
constexpr std::uint64_t head_start_bytes = 128_MiB;
/// After that, the thread need only stay ahead.
constexpr std::uint64_t lead_bytes = 8_MiB;

class AheadReader final : public OpenEndedReader {
 public:
  AheadReader(const Source& source, std::uint64_t block_bytes)
      : OpenEndedReader(source.name),
        source_(source),
        block_bytes_(block_bytes),
        thread_([this](const std::stop_token& stop) { produce(stop); }) {}

  std::uint64_t read_up_to(std::uint64_t offset, std::span<std::byte> into) override {
    if (offset != offset_) {
      throw InputError(fmt::format("{} is read in order: byte {} is next, not byte {}",
                                   source_.name, offset_, offset));
    }
    while (!into.empty() && (!unread_.empty() || next_block())) {
      const std::size_t count = std::min(into.size(), unread_.size());
      std::copy_n(unread_.data(), count, into.data());
      unread_ = unread_.subspan(count);
      into = into.subspan(count);
      offset_ += count;
    }
    return offset_ - offset;
  }

 private:
  struct Block {
    std::unique_ptr<std::byte[]> data;
    std::uint64_t bytes = 0;
  };

  /// False at the end. A failure is thrown only once all that came before it has been read.
  bool next_block() {
    std::unique_lock lock(mutex_);
    most_bytes_ = lead_bytes;
    if (current_.data) spare_ = std::move(current_);
    if (!changed_.wait(lock, task_stop_token(), [&] { return !full_.empty() || ended_; }))
      throw Cancelled();
    if (full_.empty() && error_) std::rethrow_exception(error_);
    if (full_.empty()) return false;
    current_ = std::move(full_.front());
    full_.pop_front();
    unread_ = {current_.data.get(), current_.bytes};
    changed_.notify_all();
    return true;
  }

  void produce(const std::stop_token& stop) {
    const detail::StopScope scope(stop);
    std::exception_ptr error;
    try {
      fill_blocks(stop);
    } catch (...) {
      error = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    error_ = std::move(error);
    ended_ = true;
    changed_.notify_all();
  }

  void fill_blocks(const std::stop_token& stop) {
    const auto reader = detail::any_reader(source_);
    for (std::uint64_t offset = 0; offset < source_.bytes; offset += block_bytes_) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, stop, [&] { return full_.size() * block_bytes_ < most_bytes_; });
      if (stop.stop_requested()) return;
      Block block = std::move(spare_);
      lock.unlock();

      if (!block.data) block.data = std::make_unique_for_overwrite<std::byte[]>(block_bytes_);
      const std::span room(block.data.get(), std::min(block_bytes_, source_.bytes - offset));
      const std::uint64_t got = block.bytes = detail::read_next(source_, *reader, offset, room);

      lock.lock();
      if (got != 0) full_.push_back(std::move(block));
      changed_.notify_all();
      if (got < room.size()) return;
    }
  }

  const Source source_;
  const std::uint64_t block_bytes_;

  // The caller's side.
  Block current_;
  std::span<const std::byte> unread_;
  std::uint64_t offset_ = 0;

  // What both sides share.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Block> full_;
  /// One that has been read. Filling it again saves the faults of new pages.
  Block spare_;
  std::uint64_t most_bytes_ = head_start_bytes;
  bool ended_ = false;
  std::exception_ptr error_;

  std::jthread thread_;
};

}  // namespace

Source read_ahead(Source source, Count item_bytes) {
  if (item_bytes == 0) throw InputError("read_ahead cannot have items of 0 bytes; make that 1");
  if (const auto stored = stored_float16(source))
    return from_float16(read_ahead(*stored, divide_up(item_bytes, 2)));
  if (!source.open || item_bytes > lead_bytes) return source;
  const std::uint64_t block_bytes = round_up(std::min(source.bytes, 1_MiB), item_bytes);
  const auto begun =
      std::make_shared<std::unique_ptr<Reader>>(std::make_unique<AheadReader>(source, block_bytes));
  const auto open = [=]() -> std::unique_ptr<Reader> {
    return *begun ? std::move(*begun) : std::make_unique<AheadReader>(source, block_bytes);
  };
  return {.name = source.name,
          .bytes = source.bytes,
          .open = open,
          .seekable = false,
          .replayable = source.replayable};
}

}  // namespace sluice
