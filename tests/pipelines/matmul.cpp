#include "matmul/matmul.hpp"

#include "pipelines/example.hpp"

namespace sluice::test {
namespace {

using pipelines::Extents;
using pipelines::matmul_program;
using pipelines::MatmulKernel;

Example product(const Extents& extents, MatmulKernel kernel = MatmulKernel::cublas,
                Type type = Type::f32) {
  const Array a{type, {extents.rows, extents.inner}};
  const Array b{type, {extents.inner, extents.columns}};
  return {matmul_program(a, b, kernel), {random_bytes(a, 1), random_bytes(b, 2)}};
}

/// Prepares a product on ports that are never touched.
PlanSummary plan_of(const Extents& extents, const Schedule& schedule,
                    Runtime& runtime = shared_runtime()) {
  const Array a{Type::f32, {extents.rows, extents.inner}};
  const Array b{Type::f32, {extents.inner, extents.columns}};
  Bytes c(extents.rows * extents.columns * sizeof(float));
  const Ports ports{{command::random_input(a, 1).source, command::random_input(b, 2).source},
                    {write_memory(c)}};
  return matmul_program(a, b, MatmulKernel::tiled)
      .prepare(runtime, schedule, ports)
      .at(0)
      .plan()
      .value()
      .summary();
}

using Lines = std::vector<std::string>;

TEST_CASE("matmul: a worked example") {
  const Example example(matmul_program({Type::f32, {2, 3}}, {Type::f32, {3, 2}}),
                        {pack<float>({1, 2, 3, 4, 5, 6}), pack<float>({7, 8, 9, 10, 11, 12})});
  CHECK((example.expected() == pack<float>({58, 64, 139, 154})));
  example.check();
}

TEST_CASE("matmul: awkward shapes with both kernels and both types") {
  const std::vector<Extents> shapes{{1, 1, 1},   {0, 3, 2},   {3, 2, 0},     {3, 0, 2},
                                    {1, 700, 9}, {37, 1, 65}, {33, 290, 31}, {64, 32, 96}};
  for (const MatmulKernel kernel : {MatmulKernel::cublas, MatmulKernel::tiled}) {
    for (const Extents& extents : shapes) {
      product(extents, kernel).check();
      product(extents, kernel, Type::f64).check({.chunk = 1});
    }
    product({1300, 300, 70}, kernel).check();
    product({150, 310, 170}, kernel).check_within(48_KiB);
  }
}

TEST_CASE("matmul: vectors, as in NumPy") {
  const Array vector{Type::f32, {5}};
  const Array matrix{Type::f32, {5, 5}};
  CHECK(matmul_program(vector, vector).outputs[0].shape.empty());
  for (const auto& [a, b] : {std::pair(vector, matrix), std::pair(matrix, vector)}) {
    CHECK((matmul_program(a, b).outputs[0] == vector));
    Example(matmul_program(a, b), {random_bytes(a, 1), random_bytes(b, 2)}).check();
  }
}

TEST_CASE("matmul: every schedule") {
  product({45, 300, 50}, MatmulKernel::tiled).check_every_schedule(7);
  Runtime three = make_runtime(5, 3);
  const Example example = product({90, 530, 300});
  example.check({}, three);
  example.check({.chunk = 11, .streams = 4}, three);
  example.check({.device_memory = 100_KiB}, three);
}

TEST_CASE("matmul: each matrix crosses the link once, and B in panels") {
  CHECK(
      (plan_of({1024, 1024, 1024}, {.layout = Layout::sync}).steps ==
       Lines{"1 x download, 4 MiB in all", "1 x kernel \"multiply\"", "2 x upload, 8 MiB in all"}));
  CHECK((plan_of({1024, 1024, 1024}, {.chunk = 256}).steps == Lines{"4 x download, 4 MiB in all",
                                                                    "7 x kernel \"multiply\"",
                                                                    "11 x upload, 8 MiB in all"}));
}

TEST_CASE("matmul: tiles spread over the devices, also those of a single row") {
  Runtime three = make_runtime(0, 3);
  CHECK(plan_of({2048, 8, 8}, {}, three).devices == 3);
  CHECK(plan_of({1, 8, 2048}, {}, three).devices == 3);
}

TEST_CASE("matmul: refusals") {
  const Array square{Type::f32, {4, 4}};
  check_error([&] { matmul_program(square, {Type::f32, {5, 4}}); },
              {"(4, 4)", "(5, 4)", "columns"});
  check_error([&] { matmul_program(square, {Type::f64, {4, 4}}); }, {"float64", "convert"});
  check_error([&] { matmul_program(square, {Type::f32, {4, 4, 4}}); }, {"two axes"});
  check_error([] { plan_of({4, 4, 4}, {.device_memory = 100}); }, {"100 B", "--device-memory"});
  check_error([] { plan_of({2048, 2048, 2048}, {.device_memory = 2_KiB}); },
              {"tiles", "--device-memory"});
}

}  // namespace
}  // namespace sluice::test
