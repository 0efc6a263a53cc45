#include "io/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include <sluice/units.hpp>

#include "io/refuse.hpp"

namespace sluice::io {
namespace {

void check_in_order(const Image& image, std::uint64_t next, std::uint64_t offset,
                    std::uint64_t bytes) {
  if (offset == next && bytes <= image.rows * image.row_bytes() - next) return;
  throw Error(fmt::format("an image of {} goes in order: byte {} is next, not {} bytes at {}",
                          to_string(image.array()), next, bytes, offset));
}

}  // namespace

Array Image::array() const {
  Array array{type, {rows, columns}};
  if (channels > 1) array.shape.push_back(channels);
  return array;
}

void ImageFormat::check_size(std::string_view file, std::uint64_t rows,
                             std::uint64_t columns) const {
  if (rows >= 1 && rows <= max_rows && columns >= 1 && columns <= max_columns) return;
  refuse(file, "{} rows of {} columns, but {} takes 1 to {} rows of 1 to {} columns; use .npy",
         rows, columns, name, max_rows, max_columns);
}

Image ImageFormat::image_of(std::string_view file, const Array& array) const {
  const auto& shape = array.shape;
  if (array.ragged) refuse(file, "{} needs its size before the run; write .npy", name);
  if (array.type != Type::u8 && !(has_16_bits && array.type == Type::u16)) {
    refuse(file, "{} holds uint8{}, not {}; write .npy", name, has_16_bits ? " or uint16" : "",
           to_string(array.type));
  }
  const std::uint64_t count = shape.size() == 2 ? 1 : shape.size() == 3 ? shape[2] : 0;
  if (count > 9 || channels.find(static_cast<char>('0' + count)) == std::string_view::npos) {
    refuse(file, "{} holds rows and columns of {} samples, not {}; write .npy", name,
           fmt::join(channels, " or "), to_string(array));
  }
  check_size(file, shape[0], shape[1]);
  return {static_cast<std::uint32_t>(shape[0]), static_cast<std::uint32_t>(shape[1]),
          static_cast<std::uint32_t>(count), array.type};
}

AppearanceParts parts_that_fit(const Appearance& appearance, const Array& array) {
  const std::size_t sample_axis = appearance.axes == Axes::pages ? 3 : 2;
  const std::uint64_t channels = array.shape.size() == sample_axis + 1 ? array.shape.back() : 1;
  const bool one_byte = array.type == Type::u8;
  const auto& colour = appearance.transparent_colour;
  const std::string_view profile = appearance.colour_space.icc_profile;
  // A profile's header names the kind of samples that it is for.
  const bool grey_profile = profile.size() >= 20 && profile.substr(16, 4) == "GRAY";
  return {
      .orientation = true,
      .largest_value = appearance.largest_value > 0 && (appearance.largest_value < 256) == one_byte,
      .transparent_colour = colour.size() == channels && (channels == 1 || channels == 3) &&
                            (!one_byte || std::ranges::max(colour) < 256),
      .icc_profile = grey_profile == (channels < 3) && profile.size() <= max_profile_bytes,
      .png_chunks = true};
}

void check_held_whole(std::string_view file, const Image& image, std::string_view kind) {
  constexpr std::uint64_t most = 8_GiB;
  if (image.array().bytes() <= most) return;
  refuse(file, "{} is decoded in memory, and {} passes the limit of {}; save it row by row", kind,
         to_string(image.array()), format_size(most));
}

void check_unchanged(std::string_view file, const Image& before, const Image& now) {
  if (before == now) return;
  refuse(file, "it changed from {} to {} after it was opened; run again", to_string(before.array()),
         to_string(now.array()));
}

void RowReader::read(std::uint64_t offset, std::span<std::byte> into) {
  check_in_order(image_, offset_, offset, into.size());
  const std::uint64_t length = image_.row_bytes();
  while (!into.empty()) {
    const std::uint64_t column = offset_ % length;
    const std::uint64_t count = std::min(into.size(), length - column);
    if (count < length) split_row_.resize(length);
    if (column == 0) {
      const auto index = static_cast<std::uint32_t>(offset_ / length);
      read_row(index, count < length ? split_row_ : into.first(length));
      if (index + 1 == image_.rows) read_end();
    }
    if (count < length) std::memcpy(into.data(), &split_row_[column], count);
    offset_ += count;
    into = into.subspan(count);
  }
}

void RowWriter::write(std::uint64_t offset, std::span<const std::byte> from) {
  check_in_order(image_, offset_, offset, from.size());
  row_.resize(image_.row_bytes());
  while (!from.empty()) {
    const std::uint64_t column = offset_ % row_.size();
    const std::uint64_t count = std::min(from.size(), row_.size() - column);
    std::memcpy(&row_[column], from.data(), count);
    if (column + count == row_.size()) write_row(row_);
    offset_ += count;
    from = from.subspan(count);
  }
}

Writer::Commit RowWriter::finish_deferred(std::uint64_t /*bytes*/) {
  if (offset_ != image_.array().bytes()) {
    throw Error(
        fmt::format("an image of {} got only {} bytes", to_string(image_.array()), offset_));
  }
  return write_end();
}

}  // namespace sluice::io
