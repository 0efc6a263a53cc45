#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>

namespace sluice::io {

/// Reads a file or a pipe from an offset to its end, through a buffer.
class ByteStream {
 public:
  static constexpr int end = -1;

  explicit ByteStream(const Source& file, std::uint64_t offset = 0);

  const std::string& name() const { return name_; }
  /// Of the next byte.
  std::uint64_t offset() const { return fetched_ - rest_.size(); }

  /// The next byte, or `end`.
  int peek() { return rest_.empty() && !fetch() ? end : static_cast<std::uint8_t>(rest_.front()); }
  int get() {
    const int next = peek();
    if (next != end) rest_.remove_prefix(1);
    return next;
  }

  /// Takes the next bytes, at most `most`; none only at the end. They last until the next call.
  std::string_view take(std::size_t most = std::string_view::npos);

  /// Fills `into`. Throws `InputError` if the file ends first.
  void read(std::span<std::byte> into);

  [[noreturn]] void cut_off() const;

 private:
  bool fetch();

  std::string name_;
  std::unique_ptr<Reader> file_;
  std::uint64_t size_;
  std::uint64_t fetched_;
  std::vector<char> buffer_;
  std::string_view rest_;
};

/// Writes a file from first to last.
class Appender {
 public:
  explicit Appender(const Sink& file) : file_(file.open()) {}

  void append(std::span<const std::byte> bytes) {
    file_->write(size_, bytes);
    size_ += bytes.size();
  }
  Writer::Commit finish_deferred() { return file_->finish_deferred(size_); }

 private:
  std::unique_ptr<Writer> file_;
  std::uint64_t size_ = 0;
};

}  // namespace sluice::io
