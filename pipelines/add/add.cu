#include "add/add.hpp"

#include <limits>

#include "shared/instantiate.hpp"

namespace sluice::pipelines {
namespace {

struct Add {
  template <class T>
  SLUICE_FN T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      if (b > 0 && a > Limits::max() - b) return Limits::max();
      if constexpr (std::is_signed_v<T>) {
        if (b < 0 && a < Limits::min() - b) return Limits::min();
      }
    }
    return static_cast<T>(a + b);
  }
};

}  // namespace

std::vector<Launch> add_kernels() { return {command::map_launch<Add, float, float>("add")}; }

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Channel<T> add(Pipeline& job, Channel<T> a, Channel<T> b) {
  return job.map("add", pipelines::Add{}, a, b);
}

SLUICE_INSTANTIATE(add);

}  // namespace sluice::ops
