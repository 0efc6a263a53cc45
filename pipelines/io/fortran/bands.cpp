#include "io/fortran/bands.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <sluice/units.hpp>

namespace sluice::io {
namespace {

constexpr std::uint64_t window_bytes = 256_KiB;
/// Reading through a gap this short is cheaper than another system call.
constexpr std::uint64_t short_gap_bytes = 4_KiB;
/// Columns this long lie further apart than that, since there are more than `bands_kept` bands.
constexpr std::uint64_t long_column_bytes = 2_KiB;

/// Copies `count` values of `size` bytes, which lie `step` values apart in `from`.
void gather(std::byte* into, const std::byte* from, std::uint64_t count, std::uint64_t step,
            std::size_t size) {
  const std::uint64_t piece = step == 1 ? count * size : size;
  for (std::uint64_t at = 0; at < count * size; at += piece)
    std::memcpy(into + at, from + at * step, piece);
}

}  // namespace

FortranBands::FortranBands(Reader& file, std::vector<std::uint64_t> shape, std::size_t value_bytes,
                           std::uint64_t band_bytes)
    : file_(file), shape_(std::move(shape)), value_bytes_(value_bytes), axis_(shape_.size() - 1) {
  std::uint64_t most = std::max<std::uint64_t>(band_bytes / value_bytes, 1);
  if (product_of(shape_) <= bands_kept * most) most = product_of(shape_);
  while (axis_ > 0 && shape_[axis_] <= most / columns_) columns_ *= shape_[axis_--];
  range_ = most / columns_;
}

bool FortranBands::efficient() const {
  return axis_ == 0 && (range_ == shape_[0] || range_ * value_bytes_ >= long_column_bytes);
}

bool FortranBands::read(std::uint64_t offset, std::span<std::byte> into, std::uint64_t allowance) {
  for (auto rest = into; !rest.empty();) {
    const std::uint64_t value = offset / value_bytes_;
    const auto band = band_with(value, allowance);
    if (!band) return false;
    if (const std::lock_guard loading(band->loading); !band->values) band->values = load(*band);
    const std::uint64_t bytes =
        std::min(rest.size(), (band->first + band->count - value) * value_bytes_);
    band->values->read_in_c_order(value - band->first, rest.first(bytes));
    offset += bytes;
    rest = rest.subspan(bytes);
  }
  const std::lock_guard lock(mutex_);
  delivered_bytes_ += into.size();
  return true;
}

/// Makes it the most recent; it may be yet to load. Null if loading it would pass the allowance.
std::shared_ptr<FortranBands::Band> FortranBands::band_with(std::uint64_t value,
                                                            std::uint64_t allowance) {
  const std::uint64_t row = value / columns_;
  const std::uint64_t index = row % shape_[axis_];
  const std::uint64_t first = (row - index % range_) * columns_;

  const std::lock_guard lock(mutex_);
  const auto kept = std::ranges::find(recent_, first, &Band::first);
  auto band = kept != recent_.end() ? *kept : std::make_shared<Band>();
  if (kept == recent_.end()) {
    band->first = first;
    band->count = std::min(range_, shape_[axis_] - index / range_ * range_) * columns_;
    const std::uint64_t loaded = loaded_bytes_ + band->count * value_bytes_;
    if (loaded > delivered_bytes_ && loaded - delivered_bytes_ > allowance) return nullptr;
    loaded_bytes_ = loaded;
  }
  std::erase(recent_, band);
  recent_.push_front(band);
  if (recent_.size() > bands_kept) recent_.pop_back();
  return band;
}

FortranBlock FortranBands::load(const Band& band) const {
  std::vector shape(shape_.begin() + static_cast<std::ptrdiff_t>(axis_), shape_.end());
  shape[0] = band.count / columns_;
  FortranBlock block(shape, value_bytes_);

  // Places in the file, in values: the band's first, the `step` between those of a column, the
  // `span` of a column, and the `pitch` between columns.
  std::uint64_t start = 0;
  for (std::uint64_t axis = axis_ + 1, rest = band.first / columns_; axis-- > 0;) {
    start = start * shape_[axis] + rest % shape_[axis];
    rest /= shape_[axis];
  }
  const std::uint64_t step = product_of(std::span(shape_).first(axis_));
  const std::uint64_t span = (shape[0] - 1) * step + 1;
  const std::uint64_t pitch = step * shape_[axis_];
  const std::uint64_t band_end = start + (columns_ - 1) * pitch + span;
  const bool read_through = (pitch - span) * value_bytes_ <= short_gap_bytes;

  std::vector<std::byte> window;
  std::uint64_t window_start = 0;
  std::uint64_t window_end = 0;
  std::byte* out = block.bytes().data();
  for (std::uint64_t column = 0; column < columns_; ++column) {
    std::uint64_t at = start + column * pitch;
    for (const std::uint64_t end = at + span; at < end;) {
      if (at >= window_end) {
        window_start = at;
        window_end = std::min(read_through ? band_end : end, at + window_bytes / value_bytes_);
        window.resize((window_end - at) * value_bytes_);
        file_.read(at * value_bytes_, window);
      }
      const std::uint64_t count = divide_up(std::min(end, window_end) - at, step);
      gather(out, &window[(at - window_start) * value_bytes_], count, step, value_bytes_);
      out += count * value_bytes_;
      at += count * step;
    }
  }
  return block;
}

}  // namespace sluice::io
