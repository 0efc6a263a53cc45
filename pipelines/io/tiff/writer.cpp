#include <algorithm>
#include <limits>
#include <map>
#include <vector>

#include <sluice/units.hpp>

#include "io/image.hpp"
#include "io/refuse.hpp"
#include "io/tiff.hpp"
#include "io/tiff/handle.hpp"

namespace sluice::io {
namespace {

constexpr std::uint64_t strip_bytes = 256_KiB;
/// libtiff reads no more.
constexpr std::uint64_t most_pages = 1 << 20;

/// A `Writer` cannot be read, but libtiff reads the tags of a page to link the next one to it. This
/// keeps a copy of them.
class WrittenTags {
 public:
  void write(std::uint64_t offset, std::span<const std::byte> from) {
    if (std::byte* const earlier = find(offset, from.size())) {
      std::ranges::copy(from, earlier);
    } else {
      parts_[offset].assign(from.begin(), from.end());
    }
  }

  void read(std::uint64_t offset, std::span<std::byte> into) {
    const std::byte* const from = find(offset, into.size());
    if (from == nullptr) throw Error("libtiff reads back more than its tags; write .npy");
    std::copy_n(from, into.size(), into.data());
  }

 private:
  std::byte* find(std::uint64_t offset, std::uint64_t bytes) {
    auto part = parts_.upper_bound(offset);
    if (part == parts_.begin()) return nullptr;
    auto& [start, content] = *--part;
    return offset + bytes <= start + content.size() ? content.data() + (offset - start) : nullptr;
  }

  std::map<std::uint64_t, std::vector<std::byte>> parts_;
};

/// To `RowWriter`, the pages are one tall image.
class TiffWriter final : public RowWriter {
 public:
  TiffWriter(const Sink& file, const Image& page, std::uint32_t pages, Appearance appearance)
      : RowWriter({page.rows * pages, page.columns, page.channels, page.type}),
        page_(page),
        appearance_(std::move(appearance)),
        file_(file.open()),
        tiff_({.name = file.name,
               .read = [this](auto offset, auto into) { tags_.read(offset, into); },
               .write = [this](auto offset, auto from) { write_bytes(offset, from); }},
              needs_bigtiff(pages) ? "w8" : "w") {}

 private:
  /// Plain TIFF has offsets of 32 bits, and more programs read it.
  bool needs_bigtiff(std::uint64_t pages) const {
    const std::uint64_t pixels = page_.array().bytes();
    const std::uint64_t tags =
        1_KiB + 8ULL * page_.channels + pixels / 4096 + appearance_.colour_space.icc_profile.size();
    return pages * (pixels + tags) >= 4_GiB;
  }

  void write_bytes(std::uint64_t offset, std::span<const std::byte> from) {
    if (row_ == 0) tags_.write(offset, from);
    file_->write(offset, from);
  }

  template <class... Values>
  void set(std::uint32_t tag, Values... values) {
    tiff_.check(TIFFSetField(tiff_.get(), tag, values...) != 0, "a tag");
  }

  void begin_page() {
    const char kind = to_string(page_.type).front();
    const std::uint32_t colours = page_.channels == 3 || page_.channels == 4 ? 3 : 1;
    set(TIFFTAG_IMAGELENGTH, page_.rows);
    set(TIFFTAG_IMAGEWIDTH, page_.columns);
    set(TIFFTAG_SAMPLESPERPIXEL, page_.channels);
    set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(page_.type)));
    set(TIFFTAG_SAMPLEFORMAT, kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                              : kind == 'i' ? SAMPLEFORMAT_INT
                                            : SAMPLEFORMAT_UINT);
    set(TIFFTAG_PHOTOMETRIC, colours == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    set(TIFFTAG_ROWSPERSTRIP,
        static_cast<std::uint32_t>(divide_up(strip_bytes, page_.row_bytes())));
    set(TIFFTAG_ORIENTATION, appearance_.orientation);
    if (const std::uint32_t extras = page_.channels - colours; extras != 0) {
      const std::vector<std::uint16_t> kinds(
          extras, extras == 1 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
      set(TIFFTAG_EXTRASAMPLES, extras, kinds.data());
    }
    if (const std::string& profile = appearance_.colour_space.icc_profile; !profile.empty())
      set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()), profile.data());
  }

  void write_row(std::span<std::byte> row) override {
    if (row_ == 0) begin_page();
    tiff_.check(TIFFWriteScanline(tiff_.get(), row.data(), row_++, 0) > 0, "a row");
    if (row_ < page_.rows) return;
    tiff_.check(TIFFFlushData(tiff_.get()) != 0, "a row");
    row_ = 0;
    tiff_.check(TIFFWriteDirectory(tiff_.get()) != 0, "the tags");
  }

  Commit write_end() override { return file_->finish_deferred(tiff_.file().bytes); }

  const Image page_;
  const Appearance appearance_;
  /// How many rows of the page have come. At 0, all that libtiff writes is tags.
  std::uint32_t row_ = 0;
  WrittenTags tags_;
  std::unique_ptr<Writer> file_;
  TiffHandle tiff_;
};

}  // namespace

Sink create_tiff(const Sink& file, const Array& array, const Appearance& appearance) {
  if (array.ragged) refuse(file.name, "TIFF needs its size before the run; write .npy");
  if (!file.seekable) refuse(file.name, "a pipe cannot take TIFF; write to a file, or as PNG");
  std::vector<std::uint64_t> shape = array.shape;
  if (shape.size() == 2 || (shape.size() == 3 && appearance.axes == Axes::picture))
    shape.insert(shape.begin(), 1);
  if (shape.size() == 3) shape.push_back(1);
  constexpr ImageFormat format{.name = "TIFF"};
  if (shape.size() != 4 || array.values() == 0 || shape[0] > most_pages ||
      shape[3] > std::numeric_limits<std::uint16_t>::max()) {
    refuse(file.name, "TIFF holds 1 to {} pages of rows and columns, not {}; write .npy",
           most_pages, to_string(array));
  }
  format.check_size(file.name, shape[0] * shape[1], shape[2]);
  const auto axis = [&](std::size_t i) { return static_cast<std::uint32_t>(shape[i]); };
  const Image page{axis(1), axis(2), axis(3), array.type};
  return {.name = file.name,
          .open =
              [=, pages = axis(0)] {
                return std::make_unique<TiffWriter>(file, page, pages, appearance);
              },
          .seekable = false,
          .identity = file.identity};
}

}  // namespace sluice::io
