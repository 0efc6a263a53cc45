#include <algorithm>
#include <vector>

#include <sluice/graph/parallel.hpp>

#include "box/box.hpp"
#include "grid/raster.hpp"

namespace sluice::pipelines {
namespace {

/// For each place along an axis with `radius` more at both ends, the place whose value it has.
std::vector<std::uint64_t> padded_axis(std::uint64_t size, std::uint64_t radius, Edge border) {
  const auto last = static_cast<std::int64_t>(size) - 1;
  std::vector<std::uint64_t> places(size + 2 * radius);
  for (std::uint64_t i = 0; i < places.size(); ++i) {
    auto place = static_cast<std::int64_t>(i - radius);
    while (border == Edge::reflect && last > 0 && (place < 0 || place > last))
      place = place < 0 ? -place : 2 * last - place;
    places[i] = static_cast<std::uint64_t>(std::clamp<std::int64_t>(place, 0, last));
  }
  return places;
}

template <class T>
void filter(const Raster& raster, const BoxOptions& options, const Ports& ports) {
  const auto in = values_of<T>(ports.inputs[0]);
  const auto out = values_of<T>(ports.outputs[0]);
  const std::uint64_t window = options.window;
  const std::uint64_t area = window * window;
  const std::uint64_t width = raster.width();
  const auto rows = padded_axis(raster.rows, window / 2, options.border);
  const auto columns = padded_axis(raster.columns, window / 2, options.border);

  parallel_for(raster.rows, [&](std::uint64_t row) {
    thread_local std::vector<std::uint32_t> down;
    down.assign(width, 0);
    const std::span sums(down);
    for (std::uint64_t k = 0; k < window; ++k) {
      const auto line = in.subspan(rows[row + k] * width, width);
      for (std::uint64_t i = 0; i < line.size(); ++i) sums[i] += line[i];
    }
    for (std::uint64_t channel = 0; channel < raster.channels; ++channel) {
      for (std::uint64_t x = 0; x < raster.columns; ++x) {
        std::uint64_t sum = options.nearest ? area / 2 : 0;
        for (std::uint64_t k = 0; k < window; ++k)
          sum += sums[columns[x + k] * raster.channels + channel];
        out[row * width + x * raster.channels + channel] = static_cast<T>(sum / area);
      }
    }
  });
}

}  // namespace

void box_reference(const Array& array, const BoxOptions& options, const Ports& ports) {
  if (array.values() == 0) return;
  (array.type == Type::u8 ? filter<std::uint8_t> : filter<std::uint16_t>)(Raster(array), options,
                                                                          ports);
}

}  // namespace sluice::pipelines
