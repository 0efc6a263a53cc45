#include "io/bmp.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "io/bmp_header.hpp"
#include "io/bytes.hpp"
#include "io/packed_samples.hpp"
#include "io/refuse.hpp"
#include "io/stream.hpp"

namespace sluice::io {
namespace {

/// Unpacks run-length coding into a byte for each pixel. Pixels that it jumps over stay 0.
class RunDecoder {
 public:
  RunDecoder(const Source& file, const BmpHeader& header, std::byte* indices)
      : input_(file, header.offset), header_(header), indices_(indices) {}

  /// Each code is two bytes: a count and a value, or else 0 and what to do.
  void decode() {
    // Some writers leave out the code that ends the picture.
    while (row_ < header_.image.rows && !(is_complete() && input_.peek() == ByteStream::end)) {
      const unsigned count = next();
      const unsigned value = next();
      if (count != 0) {
        const std::array both{static_cast<std::byte>(value)};
        for (unsigned i = 0; i < count; ++i) put(both, header_.bits == 4 ? i % 2 : 0);
      } else if (value == 0) {
        column_ = 0;
        ++row_;
      } else if (value == 1) {
        return;
      } else if (value == 2) {
        column_ += next();
        row_ += next();
      } else {
        std::vector<std::byte> literal(round_up(divide_up(value * header_.bits, 8), 2));
        input_.read(literal);
        for (unsigned i = 0; i < value; ++i) put(literal, i);
      }
    }
  }

 private:
  bool is_complete() const {
    return row_ + 1 == header_.image.rows && column_ >= header_.image.columns;
  }

  unsigned next() {
    const int byte = input_.get();
    if (byte == ByteStream::end) input_.cut_off();
    return static_cast<unsigned>(byte);
  }

  void put(std::span<const std::byte> samples, unsigned index) {
    const std::uint64_t columns = header_.image.columns;
    // Some writers code the padding of each row too.
    if (column_ >= header_.pitch() * 8 / header_.bits) {
      refuse(input_.name(),
             "the BMP is damaged before byte {}: a run passes the end of its row; write it again",
             input_.offset());
    }
    if (column_++ >= columns) return;
    indices_[row_ * columns + column_ - 1] =
        static_cast<std::byte>(packed_sample(samples, index, header_.bits));
  }

  ByteStream input_;
  const BmpHeader& header_;
  std::byte* indices_;
  std::uint64_t row_ = 0;
  std::uint64_t column_ = 0;
};

/// The bits of `mask` as the highest of a byte, as in OpenCV. An absent alpha is opaque.
std::byte masked_sample(std::uint32_t pixel, std::uint32_t mask, bool is_alpha) {
  if (mask == 0) return is_alpha ? std::byte{255} : std::byte{0};
  return static_cast<std::byte>((pixel & mask) << std::countl_zero(mask) >> 24);
}

class BmpReader final : public RowReader {
 public:
  BmpReader(const Source& file, const Image& image)
      : RowReader(image), name_(file.name), header_(read_bmp_header(file)), file_(file.open()) {
    check_unchanged(file.name, image, header_.image);
    if (!header_.run_length_coded) return;
    // A few bytes may stand for a huge empty picture, whose pages `calloc` never touches.
    indices_.reset(static_cast<std::byte*>(std::calloc(image.rows, image.columns)));
    if (!indices_) refuse_memory(name_, "run-length coded BMP", 1ULL * image.rows * image.columns);
    RunDecoder(file, header_, indices_.get()).decode();
  }

 private:
  void read_row(std::uint32_t index, std::span<std::byte> row) override {
    const std::uint64_t place = header_.top_down ? index : image().rows - 1 - index;
    if (indices_)
      return look_up({indices_.get() + place * image().columns, image().columns}, 8, index, row);
    stored_.resize(header_.stored_row_bytes());
    file_->read(header_.offset + place * header_.pitch(), stored_);
    header_.bits <= 8 ? look_up(stored_, header_.bits, index, row) : take_apart(row);
  }

  void read_end() override {}

  void look_up(std::span<const std::byte> indices, unsigned bits, std::uint32_t row_index,
               std::span<std::byte> row) const {
    for (std::uint64_t column = 0; column < image().columns; ++column) {
      const std::uint32_t entry = packed_sample(indices, column, bits);
      if (entry >= header_.palette.size())
        refuse_palette_index(name_, "BMP", row_index, entry, header_.palette.size());
      std::copy_n(std::as_bytes(std::span(header_.palette[entry])).begin(), image().channels,
                  &row[column * image().channels]);
    }
  }

  void take_apart(std::span<std::byte> row) const {
    const std::uint64_t pixel_bytes = header_.bits / 8;
    auto to = row.begin();
    for (std::uint64_t at = 0; at < stored_.size(); at += pixel_bytes) {
      std::uint32_t pixel = 0;
      for (std::uint64_t i = pixel_bytes; i-- > 0;)
        pixel = pixel << 8 | std::to_integer<std::uint32_t>(stored_[at + i]);
      for (std::uint32_t channel = 0; channel < image().channels; ++channel)
        *to++ = masked_sample(pixel, header_.masks[channel], channel == 3);
    }
  }

  std::string name_;
  BmpHeader header_;
  std::unique_ptr<Reader> file_;
  std::vector<std::byte> stored_;
  std::unique_ptr<std::byte, void (*)(void*)> indices_{nullptr, std::free};
};

}  // namespace

bool begins_like_bmp(std::string_view start) {
  // The offset of the pixels and the length of the second header are small numbers of 4 bytes.
  return start.starts_with("BM") && start.size() >= 18 &&
         number_at(start, 12, 2, std::endian::little) < 256 &&
         number_at(start, 15, 3, std::endian::little) == 0;
}

ArrayFile open_bmp(const Source& file) {
  const BmpHeader header = read_bmp_header(file);
  return decoded_by<BmpReader>(file, header.image, header.appearance);
}

}  // namespace sluice::io
