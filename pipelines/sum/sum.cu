#include "sum/sum.hpp"

#include "shared/instantiate.hpp"
#include "shared/stored.hpp"

namespace sluice::pipelines {
namespace {

/// Unsigned sums wrap, and have the same bits as signed ones.
struct WrappingPlus {
  template <class T>
  SLUICE_FN T operator()(T a, T b) const {
    return static_cast<T>(static_cast<Stored<T>>(a) + static_cast<Stored<T>>(b));
  }
};

}  // namespace

std::vector<Launch> sum_kernels() {
  return {command::reduce_launch<double, WrappingPlus, float>("sum")};
}

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Resident<Wide<T>> sum(Pipeline& job, Channel<T> values) {
  const auto total = job.reduce("sum", Wide<T>{0}, pipelines::WrappingPlus{}, values);
  job.cost(total, {.operations = 4.0 * static_cast<double>(job.width(values))});
  return total;
}

SLUICE_INSTANTIATE(sum);

}  // namespace sluice::ops
