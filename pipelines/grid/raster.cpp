#include "grid/raster.hpp"

#include <algorithm>
#include <cmath>

#include <sluice/error.hpp>

namespace sluice::pipelines {

Raster::Raster(const Array& array) : rows(array.values() == 0 ? 0 : array.items()) {
  if (rows == 0 || array.shape.size() < 2) return;
  columns = array.shape[1];
  channels = array.width() / columns;
}

Array square_array(const command::Call& call, Type usual, std::uint64_t bytes) {
  const Type type = call.raw.type.value_or(usual);
  const std::uint64_t values = std::max<std::uint64_t>(bytes / size_of(type), 1);
  const auto side = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(values)));
  return {type, call.raw.shape.value_or(std::vector{side, side})};
}

void check_one_picture(const std::string& pipeline, const command::Input& input) {
  if (input.appearance.axes != Axes::pages) return;
  throw InputError(input.source.name + " is a volume of " + std::to_string(input.array.items()) +
                   " pages, but " + pipeline +
                   " takes one picture; save each page as a file, and use --each");
}

void check_pixels(const std::string& pipeline, const std::string& name, const Array& array) {
  if (array.type == Type::u8 || array.type == Type::u16) return;
  throw InputError(name + " is " + to_string(array) + ", but " + pipeline +
                   " takes pixels of 8 or 16 bits; convert it to uint8 or uint16");
}

}  // namespace sluice::pipelines
