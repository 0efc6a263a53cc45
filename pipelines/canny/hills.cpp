#include "canny/canny.hpp"
#include "grid/raster.hpp"

namespace sluice::pipelines {

command::Input hills(const Array& array) {
  check_pixels("canny", "the generated image", array);
  // Random heights at the corners of each cell, and bilinear between them.
  const auto height = [raster = Raster(array)](std::uint64_t index) {
    constexpr std::uint64_t cell = 8;
    const std::uint64_t y = index / raster.width();
    const std::uint64_t x = index % raster.width() / raster.channels;
    const auto along = [&](std::uint64_t row) {
      return (command::random_bits(row, x / cell) >> 48) * (cell - x % cell) +
             (command::random_bits(row, x / cell + 1) >> 48) * (x % cell);
    };
    return (along(y / cell) * (cell - y % cell) + along(y / cell + 1) * (y % cell)) / (cell * cell);
  };
  if (array.type == Type::u16) return command::generated<std::uint16_t>(array.shape, height);
  return command::generated<std::uint8_t>(array.shape,
                                          [=](std::uint64_t i) { return height(i) >> 8; });
}

}  // namespace sluice::pipelines
