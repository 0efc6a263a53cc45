#include "io/png_pixels.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>

#include <sluice/graph/parallel.hpp>
#include <sluice/units.hpp>

#include "io/bytes.hpp"

namespace sluice::io {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// Large enough to outweigh starting a thread for it.
constexpr std::uint64_t piece_bytes = 512_KiB;
constexpr std::uint64_t sample_bytes = 48_KiB;
/// More pieces at once would take memory for little gain, in each of the files of `--each`.
constexpr std::uint64_t most_pieces = 16;

/// Whether all samples are 0 or 255. With no early exit, the loop is vectorised.
bool is_mask(std::span<const std::uint8_t> row) {
  std::uint8_t grey = 0;
  for (const std::uint8_t sample : row) grey |= static_cast<std::uint8_t>(sample + 1) & 0xfe;
  return grey == 0;
}

/// Writes the row behind the number of its filter. Differences between neighbours make a photograph
/// smaller, but cut each run of a mask in two.
void filter_row(std::span<const std::uint8_t> row, std::uint64_t pixel_bytes, std::uint8_t* to) {
  const bool differences = pixel_bytes > 1 || !is_mask(row);
  *to++ = differences ? 1 : 0;
  const std::uint64_t copied = differences ? pixel_bytes : row.size();
  std::copy_n(row.data(), copied, to);
  std::transform(row.data() + copied, row.data() + row.size(), row.data(), to + copied,
                 std::minus<std::uint8_t>());
}

class Deflater {
 public:
  explicit Deflater(int strategy) {
    constexpr int no_header = -MAX_WBITS;
    if (deflateInit2(&zlib_, Z_BEST_SPEED, Z_DEFLATED, no_header, 8, strategy) != Z_OK)
      throw std::bad_alloc();
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&zlib_); }

  void add(std::span<const std::uint8_t> from, int flush, Bytes& to) {
    zlib_.next_in = from.data();
    zlib_.avail_in = static_cast<uInt>(from.size());
    do {
      zlib_.next_out = buffer_.data();
      zlib_.avail_out = static_cast<uInt>(buffer_.size());
      deflate(&zlib_, flush);
      to.insert(to.end(), buffer_.data(), zlib_.next_out);
    } while (zlib_.avail_out == 0);
  }

 private:
  z_stream zlib_{};
  Bytes buffer_ = Bytes(32_KiB);
};

struct Piece {
  Bytes deflated{};
  /// Of the filtered rows.
  uLong checksum = 1;
  z_off_t bytes = 0;
};

Piece deflate_rows(std::span<const std::uint8_t> rows, std::uint64_t row_bytes,
                   std::uint64_t pixel_bytes, int strategy, bool ends_stream) {
  Piece piece;
  Deflater deflater(strategy);
  for (Bytes filtered(1 + row_bytes); !rows.empty(); rows = rows.subspan(row_bytes)) {
    filter_row(rows.first(row_bytes), pixel_bytes, filtered.data());
    piece.checksum = adler32_z(piece.checksum, filtered.data(), filtered.size());
    piece.bytes += std::ssize(filtered);
    deflater.add(filtered, Z_NO_FLUSH, piece.deflated);
  }
  deflater.add({}, ends_stream ? Z_FINISH : Z_SYNC_FLUSH, piece.deflated);
  return piece;
}

/// Looking for runs alone is quicker than zlib's fastest search, and makes photographs and edges
/// smaller too. Text and patterns need the search. A trial on some rows from the middle tells.
int strategy_for(std::span<const std::uint8_t> rows, std::uint64_t row_bytes,
                 std::uint64_t pixel_bytes) {
  if (pixel_bytes == 1 && is_mask(rows)) return Z_RLE;
  const auto rest = rows.subspan(rows.size() / row_bytes / 2 * row_bytes);
  const auto sample = rest.first(std::min(rest.size(), round_up(sample_bytes, row_bytes)));
  const auto size_with = [&](int strategy) {
    return deflate_rows(sample, row_bytes, pixel_bytes, strategy, true).deflated.size();
  };
  return 5 * size_with(Z_DEFAULT_STRATEGY) < 4 * size_with(Z_RLE) ? Z_DEFAULT_STRATEGY : Z_RLE;
}

}  // namespace

PngPixels::PngPixels(const Image& image, Emit emit)
    : emit_(std::move(emit)),
      row_bytes_(image.row_bytes()),
      pixel_bytes_(row_bytes_ / image.columns),
      piece_rows_(divide_up(piece_bytes, row_bytes_)),
      most_held_bytes_(std::min<std::uint64_t>(usable_cores(), most_pieces) * piece_bytes),
      rows_left_(image.rows) {}

void PngPixels::add_row(std::span<const std::byte> row) {
  const std::uint64_t whole_pieces = round_up(most_held_bytes_, piece_rows_ * row_bytes_);
  held_.reserve(std::min(whole_pieces, rows_left_ * row_bytes_));
  const auto* const samples = reinterpret_cast<const std::uint8_t*>(row.data());
  held_.insert(held_.end(), samples, samples + row.size());
  if (--rows_left_ == 0 || held_.size() == whole_pieces) deflate_held_rows();
}

void PngPixels::deflate_held_rows() {
  const std::uint64_t length = piece_rows_ * row_bytes_;
  std::vector<Piece> pieces(divide_up(held_.size(), length));
  parallel_ranges(held_.size(), length, [&](std::uint64_t first, std::uint64_t end) {
    const auto rows = std::span(held_).subspan(first, end - first);
    pieces[first / length] =
        deflate_rows(rows, row_bytes_, pixel_bytes_, strategy_for(rows, row_bytes_, pixel_bytes_),
                     rows_left_ == 0 && end == held_.size());
  });
  held_.clear();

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
