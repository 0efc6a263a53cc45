// A few rows of a Fortran array are scattered over the whole file, a few bytes in each column.
// So the file is read a band of many rows at a time, and requests are served from the bands.
#include "io/fortran.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

namespace sluice::io {
namespace {

using std::uint64_t;

constexpr std::size_t bands_kept = 4;
constexpr uint64_t window_bytes = 256_KiB;
/// Reading through a gap this short is cheaper than another system call.
constexpr uint64_t short_gap_bytes = 4_KiB;

/// A part of the array whose values are consecutive in C order. One axis divides the array into
/// bands. A band has a single index on each axis before that one, a range of indices on it, and all
/// indices on the later axes. Each combination of the later indices is one *column* of the band.
struct Band {
  /// In C order.
  uint64_t first = 0;
  uint64_t count = 0;
  /// The length of the range, then the later axes.
  std::vector<uint64_t> shape{};
  /// In the file: the first value, and the distances within a column and between columns.
  uint64_t start = 0;
  uint64_t step = 1;
  uint64_t pitch = 0;

  /// Where the `line`th run along the last axis begins, within the band in Fortran order.
  uint64_t line_start(uint64_t line) const {
    uint64_t at = 0;
    for (std::size_t axis = shape.size() - 1; axis-- > 1; line /= shape[axis]) {
      at = at * shape[axis] + line % shape[axis];
    }
    return at * shape[0] + line;
  }
};

/// `T` stands for any type of its size.
template <class T>
class FortranReader final : public Reader {
 public:
  FortranReader(std::unique_ptr<Reader> file, std::vector<uint64_t> shape, uint64_t band_bytes)
      : file_(std::move(file)), shape_(std::move(shape)), axis_(shape_.size() - 1) {
    const uint64_t most = std::max<uint64_t>(band_bytes / sizeof(T), 1);
    while (axis_ > 0 && shape_[axis_] <= most / columns_) columns_ *= shape_[axis_--];
    range_ = most / columns_;
  }

  void read(uint64_t offset, std::span<std::byte> into) override {
    for (uint64_t at = offset / sizeof(T); into.size() >= sizeof(T);) {
      const auto entry = loaded(band_at(at));
      const uint64_t begin = at - entry->band.first;
      const uint64_t count = std::min(into.size() / sizeof(T), entry->band.count - begin);
      transpose(*entry, begin, begin + count, into.data());
      at += count;
      into = into.subspan(count * sizeof(T));
    }
  }

 private:
  struct Entry {
    Band band;
    std::mutex loading;
    /// In Fortran order.
    std::unique_ptr<T[]> values;
  };

  Band band_at(uint64_t value) const {
    const uint64_t length = shape_[axis_];
    const uint64_t outer = value / columns_ / length;
    const uint64_t begin = value / columns_ % length / range_ * range_;
    Band band{.first = (outer * length + begin) * columns_,
              .shape = {shape_.begin() + static_cast<std::ptrdiff_t>(axis_), shape_.end()}};
    band.shape[0] = std::min(range_, length - begin);
    band.count = band.shape[0] * columns_;
    band.start = begin;
    for (uint64_t axis = axis_, rest = outer; axis-- > 0; rest /= shape_[axis]) {
      band.start = band.start * shape_[axis] + rest % shape_[axis];
      band.step *= shape_[axis];
    }
    band.pitch = band.step * length;
    return band;
  }

  std::shared_ptr<const Entry> loaded(const Band& band) {
    std::unique_lock lock(mutex_);
    const auto kept =
        std::ranges::find_if(recent_, [&](const auto& e) { return e->band.first == band.first; });
    const auto entry = kept != recent_.end() ? *kept : std::make_shared<Entry>();
    if (kept == recent_.end()) entry->band = band;
    std::erase(recent_, entry);
    recent_.push_front(entry);
    if (recent_.size() > bands_kept) recent_.pop_back();
    lock.unlock();

    const std::lock_guard loading(entry->loading);
    if (!entry->values) entry->values = load(band);
    return entry;
  }

  std::unique_ptr<T[]> load(const Band& band) const {
    auto values = std::make_unique_for_overwrite<T[]>(band.count);
    const uint64_t span = (band.shape[0] - 1) * band.step + 1;
    const uint64_t band_end = band.start + (columns_ - 1) * band.pitch + span;
    const bool read_through = (band.pitch - span) * sizeof(T) <= short_gap_bytes;
    std::vector<T> window;
    uint64_t window_start = 0;
    T* out = values.get();
    for (uint64_t column = 0; column < columns_; ++column) {
      uint64_t at = band.start + column * band.pitch;
      for (const uint64_t end = at + span; at < end;) {
        if (at >= window_start + window.size()) {
          window_start = at;
          window.resize(std::min((read_through ? band_end : end) - at, window_bytes / sizeof(T)));
          file_->read(at * sizeof(T), std::as_writable_bytes(std::span(window)));
        }
        const uint64_t count =
            divide_up(std::min(end, window_start + window.size()) - at, band.step);
        const T* const in = &window[at - window_start];
        for (uint64_t i = 0, step = band.step; i < count; ++i) *out++ = in[i * step];
        at += count * band.step;
      }
    }
    return values;
  }

  /// Writes the band's values [begin, end), counted in C order.
  static void transpose(const Entry& entry, uint64_t begin, uint64_t end, std::byte* into) {
    constexpr uint64_t block = 64;  // so that neighbouring lines find their values in the cache
    const Band& band = entry.band;
    const uint64_t length = band.shape.back();
    const uint64_t stride = band.count / length;
    const uint64_t first = begin / length;
    const uint64_t last = (end - 1) / length;
    const uint64_t stop = first == last ? end - first * length : length;
    for (uint64_t left = first == last ? begin % length : 0; left < stop; left += block) {
      for (uint64_t line = first; line <= last; ++line) {
        const T* const in = &entry.values[band.line_start(line)];
        const uint64_t origin = line * length;
        const uint64_t to = std::min(end, origin + std::min(left + block, length));
        for (uint64_t i = std::max(begin, origin + left); i < to; ++i) {
          std::memcpy(into + (i - begin) * sizeof(T), in + (i - origin) * stride, sizeof(T));
        }
      }
    }
  }

  std::unique_ptr<Reader> file_;
  std::vector<uint64_t> shape_;
  /// The axis that bands divide, the length of their range on it, and their columns.
  std::size_t axis_;
  uint64_t range_ = 0;
  uint64_t columns_ = 1;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Entry>> recent_;
};

}  // namespace

Source from_fortran_order(const Source& stored, const Array& array, uint64_t band_bytes) {
  auto shape = array.shape;
  std::erase(shape, 1);
  if (shape.size() < 2 || stored.bytes == 0) return stored;
  const auto open = [=, size = size_of(array.type)]() -> std::unique_ptr<Reader> {
    const auto reader = [&]<class T>(T) {
      return std::make_unique<FortranReader<T>>(stored.open(), shape, band_bytes);
    };
    if (size == 1) return reader(std::uint8_t{});
    if (size == 2) return reader(std::uint16_t{});
    if (size == 4) return reader(std::uint32_t{});
    return reader(std::uint64_t{});
  };
  return {.name = stored.name, .bytes = stored.bytes, .open = open};
}

}  // namespace sluice::io
