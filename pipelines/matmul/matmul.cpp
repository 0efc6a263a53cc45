#include "matmul/matmul.hpp"

#include <cmath>
#include <limits>

#include <sluice/error.hpp>

#include "grid/raster.hpp"
#include "matmul/product.hpp"
#include "matmul/tiles.hpp"

namespace sluice::pipelines {
namespace {

Extents extents_of(const std::string& a_name, const Array& a, const std::string& b_name,
                   const Array& b) {
  const auto refuse = [&](const std::string& need) {
    return InputError(a_name + " is " + to_string(a) + " and " + b_name + " is " + to_string(b) +
                      ", but matmul needs " + need);
  };
  if (a.type != b.type || (a.type != Type::f32 && a.type != Type::f64))
    throw refuse("both in float32 or both in float64; convert them");
  if (a.shape.empty() || a.shape.size() > 2 || b.shape.empty() || b.shape.size() > 2)
    throw refuse("one or two axes in each; reshape them");
  if (a.shape.back() != b.shape.front())
    throw refuse("as many columns in the first as rows in the second; transpose or swap them");
  return {a.shape.size() == 2 ? a.shape[0] : 1, b.shape[0], b.width()};
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  extents_of(inputs[0].source.name, inputs[0].array, inputs[1].source.name, inputs[1].array);
  return matmul_program(
      inputs[0].array, inputs[1].array,
      call.text("kernel") == "tiled" ? MatmulKernel::tiled : MatmulKernel::cublas);
}

/// `--shape` is A's, and B has its transpose's.
std::vector<command::Input> generate(const command::Call& call, std::uint64_t size) {
  const Array a = square_array(call, Type::f32, size);
  const Array b{a.type, {a.shape.rbegin(), a.shape.rend()}};
  return {command::random_input(a, 1), command::random_input(b, 2)};
}

}  // namespace

Program matmul_program(const Array& a, const Array& b, MatmulKernel kernel) {
  const Extents whole = extents_of("A", a, "B", b);
  Array c{a.type};
  if (a.shape.size() == 2) c.shape.push_back(whole.rows);
  if (b.shape.size() == 2) c.shape.push_back(whole.columns);
  const bool single = a.type == Type::f32;
  const double epsilon =
      single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();

  Program program{
      .name = "matmul",
      .inputs = {a, b},
      .outputs = {c},
      .prepare =
          [=](Runtime& runtime, const Schedule& schedule, const Ports& ports) {
            const auto graph = single ? tile_graph<float> : tile_graph<double>;
            return Steps{runtime.prepare(graph(whole, kernel, runtime, schedule, ports), schedule)};
          },
      // Rounding errors add up like the steps of a random walk.
      .tolerance = 4 * epsilon * std::sqrt(static_cast<double>(whole.inner) + 16)};
  if (static_cast<double>(c.values()) * static_cast<double>(whole.inner) <=
      most_referenced_products)
    program.reference = [whole, type = a.type](const Ports& ports) {
      matmul_reference(type, whole, ports);
    };
  return program;
}

command::Entry matmul_entry() {
  return {.name = "matmul",
          .summary = "the matrix product of A and B",
          .inputs = {"A", "B"},
          .options = {{"kernel", "cublas", "what multiplies the tiles", {"cublas", "tiled"}}},
          .program = for_inputs,
          .generate = generate,
          .kernels = {tiled_launch()},
          .chains = command::Chaining::first};
}

}  // namespace sluice::pipelines
