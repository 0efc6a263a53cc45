#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include <sluice/graph/float16.hpp>
#include <sluice/graph/source.hpp>
#include <sluice/graph/stop.hpp>
#include <sluice/graph/temporary_file.hpp>
#include <sluice/units.hpp>

#include "graph/sources/any_reader.hpp"

namespace sluice {
namespace {

/// Bytes that are added at the end, and then read in any order. A small source needs no disk.
class Spool {
 public:
  std::uint64_t bytes() const { return bytes_; }

  void append(std::span<const std::byte> more) {
    if (!file_ && bytes_ + more.size() > most_in_memory) {
      file_.emplace(bytes_ + more.size());
      file_->write(0, std::exchange(memory_, {}));
    }
    if (file_) {
      file_->write(bytes_, more);
    } else {
      memory_.insert(memory_.end(), more.begin(), more.end());
    }
    bytes_ += more.size();
  }

  void read(std::uint64_t offset, std::span<std::byte> into) const {
    if (file_) return file_->read(offset, into);
    std::copy_n(memory_.data() + offset, into.size(), into.data());
  }

 private:
  static constexpr std::uint64_t most_in_memory = 32_MiB;

  std::vector<std::byte> memory_;
  std::optional<TemporaryFile> file_;
  std::uint64_t bytes_ = 0;
};

class SpoolReader final : public Reader {
 public:
  explicit SpoolReader(std::shared_ptr<const Spool> spool) : spool_(std::move(spool)) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    spool_->read(offset, into);
  }

 private:
  std::shared_ptr<const Spool> spool_;
};

}  // namespace

Source make_seekable(Source source) {
  if (source.seekable) return source;
  if (const auto stored = stored_float16(source)) return from_float16(make_seekable(*stored));
  const auto spool = std::make_shared<Spool>();
  const auto reader = detail::any_reader(source);
  std::vector<std::byte> buffer(1_MiB);
  try {
    for (bool more = true; more && spool->bytes() < source.bytes;) {
      if (task_stop_token().stop_requested()) throw Cancelled();
      const auto room = std::span(buffer).first(std::min(1_MiB, source.bytes - spool->bytes()));
      const std::uint64_t got = detail::read_next(source, *reader, spool->bytes(), room);
      spool->append(room.first(got));
      more = got == room.size();
    }
  } catch (const NoTemporaryFile& error) {
    throw NoTemporaryFile(
        fmt::format("{} must be copied before it is read, but {}; set TMPDIR to a folder that can",
                    source.name, error.what()));
  }
  return {.name = source.name, .bytes = spool->bytes(), .open = [spool] {
            return std::make_unique<SpoolReader>(spool);
          }};
}

}  // namespace sluice
