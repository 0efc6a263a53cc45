#include "io/bytes.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sluice::io {
namespace {

template <class T, class Swap>
void swap_each(std::span<std::byte> values, Swap swap) {
  for (std::size_t at = 0; at + sizeof(T) <= values.size(); at += sizeof(T)) {
    T value;
    std::memcpy(&value, &values[at], sizeof(T));
    value = swap(value);
    std::memcpy(&values[at], &value, sizeof(T));
  }
}

class ValueReader final : public Reader {
 public:
  ValueReader(std::unique_ptr<Reader> file, std::uint64_t start, std::size_t size,
              std::endian order)
      : file_(std::move(file)), start_(start), size_(size), order_(order) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    file_->read(start_ + offset, into);
    convert_order(into, size_, order_);
  }

 private:
  std::unique_ptr<Reader> file_;
  std::uint64_t start_;
  std::size_t size_;
  std::endian order_;
};

class EndChecker final : public Reader {
 public:
  EndChecker(std::unique_ptr<Reader> values, std::uint64_t end, std::function<void()> check)
      : values_(std::move(values)), end_(end), check_(std::move(check)) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    values_->read(offset, into);
    if (offset + into.size() == end_) check_();
  }

 private:
  std::unique_ptr<Reader> values_;
  std::uint64_t end_;
  std::function<void()> check_;
};

}  // namespace

void convert_order(std::span<std::byte> values, std::size_t size, std::endian order) {
  if (order == std::endian::native) return;
  if (size == 2) swap_each<std::uint16_t>(values, [](auto v) { return __builtin_bswap16(v); });
  if (size == 4) swap_each<std::uint32_t>(values, [](auto v) { return __builtin_bswap32(v); });
  if (size == 8) swap_each<std::uint64_t>(values, [](auto v) { return __builtin_bswap64(v); });
}

std::uint64_t number_at(std::string_view data, std::uint64_t at, std::size_t size,
                        std::endian order) {
  if (at + size > data.size()) return 0;
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const char next = data[at + (order == std::endian::big ? i : size - 1 - i)];
    number = number << 8 | static_cast<std::uint8_t>(next);
  }
  return number;
}

std::string big_endian_bytes(std::uint64_t number, std::size_t size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

std::string peek(const Source& file, std::uint64_t offset, std::uint64_t most) {
  std::string text(std::min(most, file.bytes - std::min(offset, file.bytes)), '\0');
  if (text.empty()) return text;
  text.resize(file.open()->read_up_to(offset, std::as_writable_bytes(std::span(text))));
  return text;
}

Source values_in(const Source& file, std::uint64_t offset, std::uint64_t bytes, std::size_t size,
                 std::endian order) {
  return {.name = file.name,
          .bytes = bytes,
          .open = [=] { return std::make_unique<ValueReader>(file.open(), offset, size, order); },
          .seekable = file.seekable,
          .replayable = file.replayable};
}

Source with_end_check(Source values, std::function<void()> check) {
  if (values.seekable || values.bytes == 0) {
    check();
  } else {
    values.open = [open = values.open, bytes = values.bytes, check = std::move(check)] {
      return std::make_unique<EndChecker>(open(), bytes, check);
    };
  }
  return values;
}

}  // namespace sluice::io
