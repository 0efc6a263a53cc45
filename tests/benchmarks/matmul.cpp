// bench_matmul [SIDE]: matmul of random float32 squares against cuBLASXt, copies included.

#include "matmul/matmul.hpp"

#include <cublasXt.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "benchmarks/contest.hpp"

namespace {

using namespace sluice;
using namespace contest;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

std::function<void()> cublas_xt(const Arrays& arrays, std::size_t side, int tile) {
  return [&arrays, side, tile, handle = std::shared_ptr<cublasXtContext>()]() mutable {
    if (!handle) {
      cublasXtHandle_t made = nullptr;
      check(cublasXtCreate(&made));
      handle.reset(made, cublasXtDestroy);
      int device = 0;
      check(cublasXtDeviceSelect(made, 1, &device));
      check(cublasXtSetBlockDim(made, tile));
    }
    const float one = 1;
    const float zero = 0;
    const auto input = [&](std::size_t i) {
      return values_of<float>(arrays.ports.inputs[i]).data();
    };
    check(cublasXtSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, input(1),
                        side, input(0), side, &zero,
                        values_of<float>(arrays.ports.outputs[0]).data(), side));
  };
}

std::vector<double> times(std::span<const float> matrix, const std::vector<double>& x) {
  std::vector<double> y(x.size());
  parallel_for(y.size(), [&](std::uint64_t row) {
    y[row] = std::inner_product(x.begin(), x.end(), &matrix[row * x.size()], 0.0);
  });
  return y;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::uint64_t side = argc > 1 ? std::stoull(argv[1]) : 16384;
  const Array matrix{Type::f32, {side, side}};
  Runtime runtime({.backend = Backend::cuda});
  const std::vector sources{command::random_input(matrix, 1).source,
                            command::random_input(matrix, 2).source};
  const Arrays pinned(runtime.device(), Memory::pinned, sources, matrix.bytes());
  const Arrays pageable(runtime.device(), Memory::pageable, sources, matrix.bytes());

  // Freivalds' check, which every value of C enters: C·x = A·(B·x) for random signs x. The bound is
  // some 15 deviations of float32's rounding; TF32's would exceed it.
  std::vector<double> x(side);
  for (std::uint64_t i = 0; i < side; ++i) x[i] = command::random_bits(3, i) % 2 == 0 ? 1 : -1;
  const auto expected = times(values_of<float>(pinned.ports.inputs[0]),
                              times(values_of<float>(pinned.ports.inputs[1]), x));
  const double bound =
      std::pow(static_cast<double>(side), 1.5) * std::numeric_limits<float>::epsilon();
  const auto is_right = [&](const Arrays& arrays) {
    return std::ranges::equal(times(values_of<float>(arrays.ports.outputs[0]), x), expected,
                              [&](double a, double b) { return std::abs(a - b) <= bound; });
  };

  const Program matmul = pipelines::matmul_program(matrix, matrix);
  std::vector<Row> rows{
      {"overlap-pinned", &pinned, runner(matmul, runtime, pinned)},
      {"overlap-pageable", &pageable, runner(matmul, runtime, pageable)},
      {"overlap-pinned, depth-first", &pinned, runner(matmul, runtime, pinned, {.streams = 4})},
      {"sync-pinned", &pinned, runner(matmul, runtime, pinned, {.layout = Layout::sync})}};
  for (const int tile : {2048, 4096, 6144, 8192})
    rows.push_back({"cuBLASXt, pinned, tile " + std::to_string(tile), &pinned,
                    cublas_xt(pinned, side, tile), true});
  return hold("matmul of " + to_string(matrix) + " on " + runtime.device().properties().name,
              std::move(rows), 5, is_right)
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_matmul: %s\n", error.what());
  return 1;
}
