#pragma once

#include <cstdint>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

enum class MatmulKernel { cublas, tiled };

/// Of a product: `rows` by `inner` times `inner` by `columns`.
struct Extents {
  std::uint64_t rows = 0;
  std::uint64_t inner = 0;
  std::uint64_t columns = 0;
};

/// Above so many multiplications a plain loop takes too long, and the program has no reference.
constexpr double most_referenced_products = 0x1p36;

/// C = A·B, both of float32 or both of float64, in that precision. As in NumPy, one axis is a row
/// in A and a column in B. Throws `InputError` if they do not fit together. The ports must be
/// seekable. `Schedule::chunk` is the rows of a tile, and `depth` the tiles in flight on each
/// device.
Program matmul_program(const Array& a, const Array& b, MatmulKernel kernel = MatmulKernel::cublas);

void matmul_reference(Type type, const Extents& extents, const Ports& ports);

command::Entry matmul_entry();

}  // namespace sluice::pipelines
