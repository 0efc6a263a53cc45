#include "silu/silu.hpp"

#include <cmath>

#include "shared/instantiate.hpp"

namespace sluice::pipelines {
namespace {

struct Silu {
  template <class T>
  SLUICE_FN ops::Real<T> operator()(T value) const {
    const auto x = static_cast<ops::Real<T>>(value);
    // e^-x overflows far below 0. There, multiply above and below by e^x.
    const auto e = std::exp(x < 0 ? x : -x);
    return (x < 0 ? x * e : x) / (1 + e);
  }
};

}  // namespace

std::vector<Launch> silu_kernels() { return {command::map_launch<Silu, float>("silu")}; }

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Channel<Real<T>> silu(Pipeline& job, Channel<T> x) {
  const auto y = job.map("silu", pipelines::Silu{}, x);
  job.cost(y, {.operations = 25.0 * static_cast<double>(job.width(x))});
  return y;
}

SLUICE_INSTANTIATE(silu);

}  // namespace sluice::ops
