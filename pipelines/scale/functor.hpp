#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include <sluice/device/kernel.hpp>

namespace sluice::pipelines {

/// For all types but 64-bit integers.
template <class T>
struct Scale {
  double by;
  double plus;

  SLUICE_FN T operator()(T x) const {
#ifdef __CUDA_ARCH__
    // Not fused, so that both backends give the same bits.
    const double y = __dadd_rn(__dmul_rn(by, x), plus);
#else
    const double y = by * x + plus;
#endif
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(fmin(fmax(rint(y), double{Limits::min()}), double{Limits::max()}));
    } else {
      return static_cast<T>(y);
    }
  }
};

}  // namespace sluice::pipelines
