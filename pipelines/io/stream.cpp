#include "io/stream.hpp"

#include <algorithm>
#include <cstring>

#include <sluice/units.hpp>

#include "io/refuse.hpp"

namespace sluice::io {

ByteStream::ByteStream(const Source& file, std::uint64_t offset)
    : name_(file.name),
      file_(file.open()),
      size_(file.bytes),
      fetched_(std::min(offset, size_)),
      buffer_(std::min(size_ - fetched_, 128_KiB)) {}

bool ByteStream::fetch() {
  const auto block = std::span(buffer_).first(std::min(buffer_.size(), size_ - fetched_));
  if (block.empty()) return false;
  const std::uint64_t got = file_->read_up_to(fetched_, std::as_writable_bytes(block));
  fetched_ += got;
  if (got < block.size()) size_ = fetched_;
  rest_ = {block.data(), got};
  return got != 0;
}

std::string_view ByteStream::take(std::size_t most) {
  if (rest_.empty()) fetch();
  const auto taken = rest_.substr(0, most);
  rest_.remove_prefix(taken.size());
  return taken;
}

void ByteStream::read(std::span<std::byte> into) {
  while (!into.empty()) {
    const auto piece = take(into.size());
    if (piece.empty()) cut_off();
    std::memcpy(into.data(), piece.data(), piece.size());
    into = into.subspan(piece.size());
  }
}

void ByteStream::cut_off() const {
  refuse(name_, "cut off at byte {}; copy or write it again", size_);
}

}  // namespace sluice::io
