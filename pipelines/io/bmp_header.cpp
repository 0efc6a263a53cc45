#include "io/bmp_header.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <string>

#include "io/bytes.hpp"
#include "io/refuse.hpp"

namespace sluice::io {
namespace {

constexpr ImageFormat bmp_format{.name = "BMP"};

enum class Coding { plain, runs_of_8_bits, runs_of_4_bits, masks, jpeg, png, masks_with_alpha };

/// The fields of the headers, by their offsets in the file. The second header begins with its own
/// length, and each version of it adds fields at its end.
class BmpFields {
 public:
  explicit BmpFields(const Source& file) : file_(file), text_(peek(file, 0, 2048)) {}

  std::uint32_t at(std::uint64_t offset, std::size_t size = 4) const {
    if (offset + size > text_.size()) {
      refuse(file_.name, "cut off at byte {}, inside the BMP header; copy or write it again",
             file_.bytes);
    }
    return static_cast<std::uint32_t>(number_at(text_, offset, size, std::endian::little));
  }
  /// 0 if this version of the header ends before the field.
  std::uint32_t optional_at(std::uint64_t offset) const { return offset < end() ? at(offset) : 0; }

  std::uint64_t end() const { return 14 + std::uint64_t{at(14)}; }
  /// OS/2's first version, whose numbers are shorter.
  bool is_oldest() const { return at(14) == 12; }

  template <class Value>
  [[noreturn]] void fail(std::uint64_t offset, std::string_view what, const Value& value) const {
    refuse(file_.name, "byte {}: a BMP with {} {} is damaged or not supported; convert it to PNG",
           offset, what, value);
  }

 private:
  const Source& file_;
  std::string text_;
};

void read_palette(const BmpFields& fields, BmpHeader& header) {
  const std::uint64_t entry_bytes = fields.is_oldest() ? 3 : 4;
  const std::uint64_t most = std::uint64_t{1} << header.bits;
  const std::uint64_t used = fields.optional_at(46);
  const std::uint64_t count =
      std::min({used != 0 ? used : most, most, (header.offset - fields.end()) / entry_bytes});
  if (count == 0) fields.fail(10, "no palette before its pixels at", header.offset);
  for (std::uint64_t at = fields.end(); header.palette.size() < count; at += entry_bytes) {
    const auto sample = [&](unsigned i) { return static_cast<std::uint8_t>(fields.at(at + i, 1)); };
    header.palette.push_back({sample(2), sample(1), sample(0)});
  }
  const auto is_grey = [](const auto& rgb) { return rgb[0] == rgb[1] && rgb[1] == rgb[2]; };
  header.image.channels = std::ranges::all_of(header.palette, is_grey) ? 1 : 3;
}

void read_masks(const BmpFields& fields, Coding coding, BmpHeader& header) {
  if (coding == Coding::plain) {
    header.masks = header.bits == 16 ? std::array{0x7c00U, 0x3e0U, 0x1fU, 0U}
                                     : std::array{0xff0000U, 0xff00U, 0xffU, 0U};
  } else {
    header.masks = {fields.at(54), fields.at(58), fields.at(62),
                    coding == Coding::masks_with_alpha ? fields.at(66) : fields.optional_at(66)};
  }
  for (const std::uint32_t mask : header.masks) {
    if (mask != 0 && !std::has_single_bit((std::uint64_t{mask} >> std::countr_zero(mask)) + 1))
      fields.fail(54, "the colour mask", fmt::format("{:#x}", mask));
  }
  const bool alpha = header.masks[3] != 0 || (header.bits == 32 && coding != Coding::plain);
  header.image.channels = alpha ? 4 : 3;
}

void read_profile(const Source& file, const BmpFields& fields, Appearance& appearance) {
  constexpr std::uint32_t embedded = 0x4d424544;
  if (fields.optional_at(70) != embedded) return;
  const std::uint64_t bytes = fields.optional_at(130);
  std::string& profile = appearance.colour_space.icc_profile;
  if (bytes <= max_profile_bytes) profile = peek(file, 14ULL + fields.optional_at(126), bytes);
  if (profile.size() == bytes) return;
  profile.clear();
  appearance.lost.emplace_back(unreadable_profile);
}

}  // namespace

BmpHeader read_bmp_header(const Source& file) {
  const BmpFields fields(file);
  if (const std::uint32_t length = fields.at(14); length < 12 || length > 124 || length % 4 != 0)
    fields.fail(14, "a header whose length is", length);
  const bool oldest = fields.is_oldest();
  const std::uint64_t columns = oldest ? fields.at(18, 2) : fields.at(18);
  const std::int64_t height = static_cast<std::int32_t>(oldest ? fields.at(20, 2) : fields.at(22));
  const auto rows = static_cast<std::uint64_t>(std::abs(height));
  bmp_format.check_size(file.name, rows, columns);
  BmpHeader header{.image = {static_cast<std::uint32_t>(rows), static_cast<std::uint32_t>(columns)},
                   .bits = fields.at(oldest ? 24 : 28, 2),
                   .top_down = height < 0,
                   .offset = fields.at(10)};
  if (header.offset < fields.end()) fields.fail(10, "its pixels at byte", header.offset);

  const unsigned bits = header.bits;
  if (bits != 24 && (bits > 32 || !std::has_single_bit(bits)))
    fields.fail(oldest ? 24 : 28, "a depth in bits of", bits);
  const auto coding = static_cast<Coding>(fields.optional_at(30));
  header.run_length_coded = (coding == Coding::runs_of_8_bits && bits == 8) ||
                            (coding == Coding::runs_of_4_bits && bits == 4);
  const bool masked =
      (coding == Coding::masks || coding == Coding::masks_with_alpha) && (bits == 16 || bits == 32);
  if (coding != Coding::plain && !header.run_length_coded && !masked)
    fields.fail(30, fmt::format("{} bits and compression", bits), fields.at(30));
  bits <= 8 ? read_palette(fields, header) : read_masks(fields, coding, header);
  read_profile(file, fields, header.appearance);

  if (header.run_length_coded) {
    check_held_whole(file.name, header.image, "a run-length coded BMP");
  } else {
    require_bytes(file.name, header.image.array(),
                  header.offset + (rows - 1) * header.pitch() + header.stored_row_bytes(),
                  file.bytes);
  }
  return header;
}

}  // namespace sluice::io
