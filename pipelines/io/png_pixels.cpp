#include "io/png_pixels.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include <sluice/graph/parallel.hpp>
#include <sluice/units.hpp>

#include "io/bytes.hpp"
#include "io/deflate_runs.hpp"

namespace sluice::io {
namespace {

using Bytes = std::vector<std::uint8_t>;
using ByteSpan = std::span<const std::uint8_t>;

/// Large enough to outweigh starting a thread for it.
constexpr std::uint64_t piece_bytes = 512_KiB;
constexpr std::uint64_t trial_bytes = 48_KiB;
/// More pieces at once would take memory for little gain, in each of the files of `--each`.
constexpr std::uint64_t most_pieces = 16;

/// Whether all samples are 0 or 255. With no early exit, the loop is vectorised.
bool is_mask(ByteSpan samples) {
  std::uint8_t grey = 0;
  for (const std::uint8_t sample : samples) grey |= static_cast<std::uint8_t>(sample + 1) & 0xfe;
  return grey == 0;
}

/// Writes the row behind the number of its filter. Differences between neighbours make a photograph
/// smaller, but cut each run of a mask in two.
void filter_row(ByteSpan row, std::uint64_t pixel_bytes, std::uint8_t* to) {
  const bool differences = pixel_bytes > 1 || !is_mask(row);
  *to++ = differences ? 1 : 0;
  const std::uint64_t copied = differences ? pixel_bytes : row.size();
  std::copy_n(row.data(), copied, to);
  std::transform(row.data() + copied, row.data() + row.size(), row.data(), to + copied,
                 std::minus<>());
}

/// As `deflate_runs`, but with zlib's quickest search for matches of any kind.
Bytes deflate_by_search(ByteSpan bytes, bool ends_stream) {
  constexpr int no_header = -MAX_WBITS;
  constexpr std::uint64_t room_to_flush = 64;
  Bytes deflated(deflateBound(nullptr, bytes.size()) + room_to_flush);
  z_stream zlib{};
  if (deflateInit2(&zlib, Z_BEST_SPEED, Z_DEFLATED, no_header, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  zlib.next_in = bytes.data();
  zlib.avail_in = static_cast<uInt>(bytes.size());
  zlib.next_out = deflated.data();
  zlib.avail_out = static_cast<uInt>(deflated.size());
  deflate(&zlib, ends_stream ? Z_FINISH : Z_SYNC_FLUSH);
  deflated.resize(zlib.total_out);
  deflateEnd(&zlib);
  return deflated;
}

/// Runs alone are far quicker to find, and make photographs and masks smaller too. Text, patterns
/// and tiny pictures need the search, which a trial on the middle of the rows tells.
bool needs_search(ByteSpan rows) {
  if (rows.size() > trial_bytes && is_mask(rows)) return false;
  const std::uint64_t count = std::min(rows.size(), trial_bytes);
  const ByteSpan middle = rows.subspan((rows.size() - count) / 2, count);
  return 5 * deflate_by_search(middle, true).size() < 4 * deflate_runs(middle, true).size();
}

struct Piece {
  Bytes deflated{};
  uLong checksum = 1;
  z_off_t bytes = 0;
};

}  // namespace

PngPixels::PngPixels(const Image& image, Emit emit)
    : emit_(std::move(emit)),
      pixel_bytes_(image.row_bytes() / image.columns),
      piece_bytes_(round_up(piece_bytes, 1 + image.row_bytes())),
      rows_left_(image.rows) {
  const std::uint64_t pieces = std::min<std::uint64_t>(usable_cores(), most_pieces);
  room_ =
      std::min(round_up(pieces * piece_bytes, piece_bytes_), rows_left_ * (1 + image.row_bytes()));
}

void PngPixels::add_row(std::span<const std::byte> row) {
  if (!filtered_) filtered_ = std::make_unique_for_overwrite<std::uint8_t[]>(room_);
  filter_row({reinterpret_cast<const std::uint8_t*>(row.data()), row.size()}, pixel_bytes_,
             &filtered_[held_]);
  held_ += 1 + row.size();
  if (--rows_left_ == 0 || held_ == room_) deflate_held_rows();
}

void PngPixels::deflate_held_rows() {
  std::vector<Piece> pieces(divide_up(held_, piece_bytes_));
  parallel_ranges(held_, piece_bytes_, [&](std::uint64_t first, std::uint64_t end) {
    const ByteSpan rows(&filtered_[first], end - first);
    const auto deflate_rows = needs_search(rows) ? deflate_by_search : deflate_runs;
    pieces[first / piece_bytes_] = {deflate_rows(rows, rows_left_ == 0 && end == held_),
                                    adler32_z(1, rows.data(), rows.size()), std::ssize(rows)};
  });
  held_ = 0;

  // zlib's header says deflate, with a window of 32 KiB, at the fastest level.
  Bytes& start = pieces.front().deflated;
  if (!std::exchange(begun_, true)) start.insert(start.begin(), {0x78, 0x01});
  for (Piece& piece : pieces) {
    checksum_ = adler32_combine(checksum_, piece.checksum, piece.bytes);
    if (rows_left_ == 0 && &piece == &pieces.back()) {
      const std::string sum = big_endian_bytes(checksum_, 4);
      piece.deflated.insert(piece.deflated.end(), sum.begin(), sum.end());
    }
    emit_(piece.deflated);
  }
}

}  // namespace sluice::io
