// What the image formats share.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <sluice/io.hpp>

namespace sluice::io {

struct Image {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint32_t channels = 1;
  Type type = Type::u8;

  Array array() const;
  std::uint64_t row_bytes() const { return size_of(type) * columns * channels; }
  bool operator==(const Image&) const = default;
};

/// What a format holds.
struct ImageFormat {
  std::string_view name{};
  /// The channel counts that it can hold, one digit each: "13" is 1 or 3.
  std::string_view channels{};
  bool has_16_bits = true;
  std::uint32_t max_rows = (1U << 31) - 1;
  /// Limited, since a decoder allocates a few whole rows.
  std::uint32_t max_columns = 1U << 24;

  /// Throws `InputError`, naming `file`, unless both are from 1 to the limit.
  void check_size(std::string_view file, std::uint64_t rows, std::uint64_t columns) const;
  /// Throws `InputError`, naming `file`, unless the format holds `array`.
  Image image_of(std::string_view file, const Array& array) const;
};

/// The largest ICC profile that a JPEG holds: 255 markers of 65,519 bytes.
inline constexpr std::size_t max_profile_bytes = 255 * 65'519;
/// For `Appearance::lost`.
inline constexpr std::string_view unreadable_profile = "colour profile, which cannot be read";

/// The parts of `appearance` that make sense for a picture of this type and these channels.
AppearanceParts parts_that_fit(const Appearance& appearance, const Array& array);

/// Throws `InputError` if `image` is too large for a `kind` of file that cannot be streamed.
void check_held_whole(std::string_view file, const Image& image, std::string_view kind);

/// Throws `InputError` unless a run finds the header that `open` did.
void check_unchanged(std::string_view file, const Image& before, const Image& now);

/// A decoder of rows. Reads go from first to last, but may end inside a row: a job such as a sum
/// takes an image as one axis of values.
class RowReader : public Reader {
 public:
  void read(std::uint64_t offset, std::span<std::byte> into) final;

 protected:
  explicit RowReader(const Image& image) : image_(image) {}
  const Image& image() const { return image_; }

 private:
  virtual void read_row(std::uint32_t index, std::span<std::byte> row) = 0;
  /// Follows the last row, to find damage that only the end of the file shows.
  virtual void read_end() = 0;

  Image image_;
  std::uint64_t offset_ = 0;
  std::vector<std::byte> split_row_;
};

/// The counterpart of `RowReader`.
class RowWriter : public DeferringWriter {
 public:
  void write(std::uint64_t offset, std::span<const std::byte> from) final;
  Commit finish_deferred(std::uint64_t bytes) final;

 protected:
  explicit RowWriter(const Image& image) : image_(image) {}

 private:
  /// May change `row`.
  virtual void write_row(std::span<std::byte> row) = 0;
  virtual Commit write_end() = 0;

  Image image_;
  std::uint64_t offset_ = 0;
  std::vector<std::byte> row_;
};

/// `file` as an image that each run decodes with a new `Decoder(file, image, more...)`.
template <class Decoder, class... More>
ArrayFile decoded_by(const Source& file, const Image& image, const Appearance& appearance,
                     const More&... more) {
  return {.array = image.array(),
          .source = {.name = file.name,
                     .bytes = image.array().bytes(),
                     .open = [=] { return std::make_unique<Decoder>(file, image, more...); },
                     .seekable = false,
                     .replayable = file.replayable},
          .image = true,
          .appearance = appearance};
}

/// `file` as an image that each run encodes with a new `Encoder(file, image, appearance)`.
template <class Encoder>
Sink encoded_by(const Sink& file, const Image& image, const Appearance& appearance) {
  return {.name = file.name,
          .open = [=] { return std::make_unique<Encoder>(file, image, appearance); },
          .seekable = false,
          .identity = file.identity};
}

}  // namespace sluice::io
