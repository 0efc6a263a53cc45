#include <algorithm>
#include <cmath>

#include <sluice/graph/parallel.hpp>

#include "grid/raster.hpp"
#include "maxpool/maxpool.hpp"

namespace sluice::pipelines {

void maxpool_reference(const Array& array, const Ports& ports) {
  const Raster raster(array);
  const std::uint64_t width = raster.width();
  with_type(array.type, [&]<class T>(T) {
    const auto in = values_of<T>(ports.inputs[0]);
    const auto out = values_of<T>(ports.outputs[0]);
    parallel_for(raster.rows, [&](std::uint64_t row) {
      T* const most = &out[row * width];
      std::copy_n(&in[row * width], width, most);
      for (std::uint64_t y = row; y < std::min(row + 4, raster.rows); ++y) {
        for (std::uint64_t x = 0; x < std::min<std::uint64_t>(4, raster.columns); ++x) {
          const auto shifted = in.subspan(y * width, width).subspan(x * raster.channels);
          for (std::uint64_t i = 0; i < shifted.size(); ++i) {
            const T value = shifted[i];
            const bool first_nan = std::isnan(value) && !std::isnan(most[i]);
            most[i] = first_nan ? value : std::max(most[i], value);
          }
        }
      }
    });
  });
}

}  // namespace sluice::pipelines
