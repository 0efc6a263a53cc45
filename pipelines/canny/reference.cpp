#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

#include <sluice/graph/parallel.hpp>

#include "canny/canny.hpp"
#include "grid/raster.hpp"

namespace sluice::pipelines {
namespace {

enum Mark : std::uint8_t { none = 0, weak = 1, strong = 2, edge = 255 };

template <class T>
std::vector<std::uint8_t> to_grey(std::span<const T> in, const Raster& raster,
                                  std::optional<std::uint16_t> white) {
  const auto level = [white](T sample) {
    if (!white) return sample / (sizeof(T) == 1 ? 1 : 256);
    return static_cast<int>(std::lround(std::min(255.0 * sample / *white, 255.0)));
  };
  std::vector<std::uint8_t> grey(raster.rows * raster.columns);
  parallel_for(raster.rows, [&](std::uint64_t row) {
    for (auto i = row * raster.columns; i < (row + 1) * raster.columns; ++i) {
      const T* const pixel = &in[i * raster.channels];
      int value = level(pixel[0]);
      if (raster.channels >= 3)
        value = (value * 9798 + level(pixel[1]) * 19235 + level(pixel[2]) * 3735 + 16384) / 32768;
      grey[i] = static_cast<std::uint8_t>(value);
    }
  });
  return grey;
}

struct Grey {
  std::vector<std::uint8_t> pixels;
  std::int64_t rows;
  std::int64_t columns;

  bool holds(std::int64_t r, std::int64_t c) const {
    return r >= 0 && r < rows && c >= 0 && c < columns;
  }
  std::size_t index(std::int64_t r, std::int64_t c) const {
    return static_cast<std::size_t>(r * columns + c);
  }
  int at(std::int64_t r, std::int64_t c) const {
    return pixels[index(std::clamp<std::int64_t>(r, 0, rows - 1),
                        std::clamp<std::int64_t>(c, 0, columns - 1))];
  }
  int dx(std::int64_t r, std::int64_t c) const {
    return at(r - 1, c + 1) + 2 * at(r, c + 1) + at(r + 1, c + 1) - at(r - 1, c - 1) -
           2 * at(r, c - 1) - at(r + 1, c - 1);
  }
  int dy(std::int64_t r, std::int64_t c) const {
    return at(r + 1, c - 1) + 2 * at(r + 1, c) + at(r + 1, c + 1) - at(r - 1, c - 1) -
           2 * at(r - 1, c) - at(r - 1, c + 1);
  }
  int magnitude(std::int64_t r, std::int64_t c) const {
    return holds(r, c) ? std::abs(dx(r, c)) + std::abs(dy(r, c)) : 0;
  }

  bool is_candidate(std::int64_t r, std::int64_t c, int m) const {
    const int x = std::abs(dx(r, c));
    const int y = std::abs(dy(r, c)) * 32768;
    if (y < 13573 * x) return m > magnitude(r, c - 1) && m >= magnitude(r, c + 1);
    if (y > (13573 + 65536) * x) return m > magnitude(r - 1, c) && m >= magnitude(r + 1, c);
    const int s = (dx(r, c) < 0) != (dy(r, c) < 0) ? -1 : 1;
    return m > magnitude(r - 1, c - s) && m > magnitude(r + 1, c + s);
  }
};

void follow_edges(const Grey& grey, std::span<std::uint8_t> marks) {
  std::vector<std::pair<std::int64_t, std::int64_t>> pending;
  const auto visit = [&](std::int64_t r, std::int64_t c, Mark wanted) {
    if (!grey.holds(r, c) || marks[grey.index(r, c)] != wanted) return;
    marks[grey.index(r, c)] = edge;
    pending.emplace_back(r, c);
  };
  for (std::int64_t row = 0; row < grey.rows; ++row) {
    for (std::int64_t column = 0; column < grey.columns; ++column) visit(row, column, strong);
    while (!pending.empty()) {
      const auto [r, c] = pending.back();
      pending.pop_back();
      for (int i = 0; i < 9; ++i) visit(r + i / 3 - 1, c + i % 3 - 1, weak);
    }
  }
  std::ranges::replace(marks, weak, none);
}

}  // namespace

void canny_reference(const Array& array, const CannyOptions& options, const Ports& ports) {
  const Raster raster(array);
  const Grey grey{array.type == Type::u8
                      ? to_grey(values_of<std::uint8_t>(ports.inputs[0]), raster, options.white)
                      : to_grey(values_of<std::uint16_t>(ports.inputs[0]), raster, options.white),
                  static_cast<std::int64_t>(raster.rows),
                  static_cast<std::int64_t>(raster.columns)};
  const double low = std::floor(std::min(options.low, options.high));
  const double high = std::floor(std::max(options.low, options.high));

  const auto marks = values_of<std::uint8_t>(ports.outputs[0]);
  parallel_for(raster.rows, [&](std::uint64_t row) {
    const auto r = static_cast<std::int64_t>(row);
    for (std::int64_t c = 0; c < grey.columns; ++c) {
      const int m = grey.magnitude(r, c);
      marks[grey.index(r, c)] = m <= low || !grey.is_candidate(r, c, m) ? none
                                : m > high                              ? strong
                                                                        : weak;
    }
  });
  follow_edges(grey, marks);
}

}  // namespace sluice::pipelines
