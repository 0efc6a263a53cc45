#include <algorithm>
#include <mutex>
#include <new>
#include <vector>

#include <sluice/graph/float16.hpp>
#include <sluice/graph/parallel.hpp>
#include <sluice/units.hpp>

#include "io/refuse.hpp"
#include "io/tiff.hpp"
#include "io/tiff/block_decoder.hpp"

namespace sluice::io {
namespace {

using Pages = std::shared_ptr<const std::vector<TiffPage>>;

/// Decodes one *band* at a time, on all cores: whole rows of blocks, from one page or several.
class TiffReader final : public Reader {
 public:
  TiffReader(Source file, Pages pages) : file_(std::move(file)), pages_(std::move(pages)) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    if (offset != offset_)
      refuse<Error>(file_.name, "a TIFF goes in order: byte {} is next, not {}", offset_, offset);
    for (offset_ += into.size(); !into.empty();) {
      if (unread_.empty()) decode_band();
      const std::size_t count = std::min(into.size(), unread_.size());
      std::copy_n(unread_.data(), count, into.data());
      unread_ = unread_.subspan(count);
      into = into.subspan(count);
    }
  }

 private:
  static constexpr std::uint64_t band_bytes = 8_MiB;
  /// Small blocks go to a thread in runs of about this size.
  static constexpr std::uint64_t task_bytes = 256_KiB;

  /// The blocks of the next band, which this makes room for.
  std::vector<TiffBlock> next_blocks() {
    std::vector<TiffBlock> blocks;
    std::vector<std::uint64_t> starts;
    std::uint64_t bytes = 0;
    for (const bool by_rows = pages_->at(page_).by_rows;
         bytes < band_bytes && page_ < pages_->size() && (*pages_)[page_].by_rows == by_rows;) {
      const TiffPage& page = (*pages_)[page_];
      for (std::uint32_t plane = 0; plane < page.planes; ++plane) {
        for (std::uint64_t left = 0; left < page.image.columns; left += page.block_columns) {
          blocks.push_back(
              {&page, row_, static_cast<std::uint32_t>(left), static_cast<std::uint16_t>(plane)});
          starts.push_back(bytes);
        }
      }
      const std::uint32_t rows = std::min(page.block_rows, page.image.rows - row_);
      bytes += rows * page.image.row_bytes();
      row_ = (row_ + rows) % page.image.rows;
      if (row_ == 0) ++page_;
    }
    if (bytes > room_) {
      band_.reset(new (std::nothrow) std::byte[room_ = bytes]);
      if (!band_) refuse_memory(file_.name, "TIFF", std::exchange(room_, 0));
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) blocks[i].to = &band_[starts[i]];
    unread_ = {band_.get(), bytes};
    return blocks;
  }

  void decode_band() {
    const std::vector<TiffBlock> blocks = next_blocks();
    if (blocks.front().page->by_rows) {
      // Each plane keeps a decoder, which goes on within its strip where it has stopped.
      for (const TiffBlock& block : blocks) {
        while (idle_.size() <= block.plane)
          idle_.push_back(std::make_unique<TiffBlockDecoder>(file_));
        idle_[block.plane]->decode(block);
      }
      return;
    }
    const std::uint64_t run = divide_up(blocks.size(), divide_up(unread_.size(), task_bytes));
    parallel_ranges(blocks.size(), run, [&](std::uint64_t first, std::uint64_t end) {
      std::unique_ptr<TiffBlockDecoder> decoder = take_decoder();
      for (; first < end; ++first) decoder->decode(blocks[first]);
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(decoder));
    });
  }

  std::unique_ptr<TiffBlockDecoder> take_decoder() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<TiffBlockDecoder>(file_);
    }
    std::unique_ptr<TiffBlockDecoder> decoder = std::move(idle_.back());
    idle_.pop_back();
    return decoder;
  }

  const Source file_;
  const Pages pages_;
  /// Where the next band begins.
  std::size_t page_ = 0;
  std::uint32_t row_ = 0;
  std::unique_ptr<std::byte[]> band_;
  std::uint64_t room_ = 0;
  std::span<const std::byte> unread_;
  std::uint64_t offset_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<TiffBlockDecoder>> idle_;
};

Appearance appearance_of_page(const TiffHandle& tiff) {
  Appearance appearance{.orientation = tiff.number<std::uint16_t>(TIFFTAG_ORIENTATION, 1)};
  std::uint32_t bytes = 0;
  const char* profile = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_ICCPROFILE, &bytes, &profile) != 0) {
    // A profile of CMYK, say, is not one of the RGB that the page is read as.
    const std::string_view whole(profile, bytes);
    const std::string_view samples = whole.substr(std::min(bytes, 16U), 4);
    if (samples == "RGB " || samples == "GRAY") {
      appearance.colour_space.icc_profile = whole;
    } else {
      appearance.lost.emplace_back("colour profile");
    }
  }
  std::uint16_t extras = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  if (extras != 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA)
    appearance.lost.emplace_back("mark that its colours are multiplied by alpha");
  return appearance;
}

/// ImageJ and tifffile may give a large stack the tags of its first page alone. Only their
/// descriptions tell.
void check_no_hidden_pages(const TiffHandle& tiff) {
  const char* text = "";
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &text);
  const std::string_view description = text;
  const auto has = [&](std::string_view part) {
    return description.find(part) != std::string_view::npos;
  };
  const bool by_imagej = description.starts_with("ImageJ=") && has("\nimages=") &&
                         !has("\nimages=1\n") && TIFFLastDirectory(tiff.get()) != 0;
  if (by_imagej || has("\"truncated\": true")) {
    refuse(tiff.file().name, "it describes a stack of pages, but has the tags of only one; {}",
           "save it as BigTIFF, with tags for each");
  }
}

/// A thumbnail, a level of a pyramid, or a mask.
bool is_companion(const TiffHandle& tiff) {
  const auto kind = tiff.number<std::uint32_t>(TIFFTAG_SUBFILETYPE);
  return (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

}  // namespace

ArrayFile open_tiff(const Source& file, const NoteHandler& note) {
  TiffHandle tiff(file);
  check_no_hidden_pages(tiff);
  const auto pages = std::make_shared<std::vector<TiffPage>>();
  Appearance appearance;
  std::uint64_t unlike = 0;
  for (std::uint64_t number = 1;; ++number) {
    if (!is_companion(tiff)) {
      if (pages->empty()) appearance = appearance_of_page(tiff);
      const TiffPage page = read_tiff_page(tiff, number);
      if (pages->empty() ||
          (page.image == pages->front().image && page.is_float16 == pages->front().is_float16)) {
        pages->push_back(page);
      } else {
        ++unlike;
      }
    }
    if (TIFFLastDirectory(tiff.get()) != 0) break;
    tiff.check(TIFFReadDirectory(tiff.get()) != 0, fmt::format("page {}", number + 1));
  }
  if (pages->empty())
    refuse(file.name, "its pages are only previews, as in a camera's raw file; convert it to PNG");

  const TiffPage& first = pages->front();
  Array array = first.image.array();
  if (unlike != 0) {
    note(fmt::format("{}: {} of its pages {} ignored, for not being {} as {} is", file.name, unlike,
                     unlike == 1 ? "is" : "are", to_string(array), first.title()));
  }
  if (pages->size() > 1) array.shape.insert(array.shape.begin(), pages->size());
  appearance.axes = pages->size() > 1 ? Axes::pages : Axes::picture;
  Source source{.name = file.name,
                .bytes = bytes_of(file.name, array),
                .open = [=] { return std::make_unique<TiffReader>(file, pages); },
                .seekable = false};
  if (first.is_float16) {
    array.type = Type::f32;
    source = from_float16(std::move(source));
  }
  return {.array = array, .source = source, .image = pages->size() == 1, .appearance = appearance};
}

}  // namespace sluice::io
