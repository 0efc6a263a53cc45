#include "canny/canny.hpp"

#include <algorithm>
#include <cmath>

#include "pipelines/example.hpp"

namespace sluice::test {
namespace {

using pipelines::canny_program;
using pipelines::CannyOptions;

Example on_hills(const Array& array, const CannyOptions& options = {}) {
  return {canny_program(array, options), {read_all(pipelines::hills(array).source)}};
}

std::ptrdiff_t edge_pixels(const Example& example) {
  return std::ranges::count(example.expected(), std::byte{255});
}

/// A faint band that runs down and up the whole image many times. Its outline is weak, but for
/// where the band brightens to `tip` at its far end.
Example snake(std::uint64_t rows, std::uint64_t columns, std::uint64_t tip) {
  std::vector<std::uint8_t> image(rows * columns);
  const std::uint64_t runs = columns / 12 - 1;
  for (std::uint64_t run = 0; run < runs; ++run) {
    for (std::uint64_t y = 4; y < rows - 4; ++y) {
      const bool last = run + 1 == runs;
      const bool turns = !last && (run % 2 == 0 ? y >= rows - 10 : y < 10);
      const std::uint64_t value = last ? 20 + (tip - 20) * y / rows : 20;
      std::fill_n(&image[y * columns + run * 12 + 4], turns ? 12 : 6,
                  static_cast<std::uint8_t>(value));
    }
  }
  return {canny_program({Type::u8, {rows, columns}}, {30, 150}), {pack(image)}};
}

TEST_CASE("canny: a step gives one line, on its first side") {
  const Example example(canny_program({Type::u8, {2, 4}}),
                        {pack<std::uint8_t>({0, 0, 90, 90, 0, 0, 90, 90})});
  CHECK((example.expected() == pack<std::uint8_t>({0, 255, 0, 0, 0, 255, 0, 0})));
  example.check();
}

TEST_CASE("canny: the sample that is white counts as 255") {
  // This step has a gradient of 4 * 255.
  const auto step = pack<std::uint16_t>({0, 0, 4095, 4095});
  for (const double threshold : {1019, 1020}) {
    const Example example(canny_program({Type::u16, {1, 4}}, {threshold, threshold, 4095}), {step});
    CHECK(edge_pixels(example) == (threshold == 1019 ? 1 : 0));
    example.check();
  }
  for (const Type type : {Type::u8, Type::u16}) {
    const Array array{type, {40, 150, 3}};
    const auto white = static_cast<std::uint16_t>(type == Type::u8 ? 200 : 60'001);
    Example(canny_program(array, {100, 700, white}), {random_bytes(array)}).check();
  }
  check_error([] { canny_program({Type::u8, {4, 4}}, {.white = 0}); }, {"white is 0"});
}

TEST_CASE("canny: a weak edge that winds through all chunks") {
  CHECK(edge_pixels(snake(70, 200, 20)) == 0);
  snake(70, 200, 20).check({.chunk = 7});

  const Example example = snake(70, 200, 40);
  // Both sides of all 15 runs.
  CHECK(edge_pixels(example) > 2 * 15 * 50);
  for (const int chunk : {1, 2, 3, 32, 33, 69}) example.check({.chunk = chunk});
  example.check_every_schedule(9);
}

TEST_CASE("canny: awkward shapes, 1 to 4 channels, and both depths") {
  const std::vector<std::vector<std::uint64_t>> shapes{
      {0, 4},    {4, 0},       {1, 1},     {2, 2},      {40, 1},    {1, 300},
      {33, 128}, {65, 129, 1}, {9, 31, 2}, {34, 32, 3}, {5, 257, 4}};
  for (const auto& shape : shapes) {
    for (const Type type : {Type::u8, Type::u16}) {
      const Array array{type, shape};
      const Example example(canny_program(array, {100, 700}), {random_bytes(array)});
      example.check();
      example.check({.chunk = 1});
    }
  }
}

TEST_CASE("canny: thresholds in either order, fractional and out of range") {
  const Array array{Type::u8, {90, 140}};
  CHECK((on_hills(array, {200.9, 40.5}).expected() == on_hills(array, {40, 200}).expected()));
  for (const CannyOptions options :
       {CannyOptions{200.9, 40.5}, {-5, -1}, {0, 250}, {-1e300, 1e300}})
    on_hills(array, options).check({.chunk = 20});
}

TEST_CASE("canny: large webs of weak pixels, where threads contend") {
  const std::uint64_t side = backend() == Backend::cuda ? 2000 : 400;
  const Array array{Type::u8, {side, side}};
  for (const Example& example : {on_hills(array, {0, 250}),
                                 Example(canny_program(array, {0, 1300}), {random_bytes(array)})}) {
    CHECK(edge_pixels(example) > 100);
    example.check({.layout = Layout::sync});
    example.check({.chunk = 50});
  }
}

TEST_CASE("canny: small budgets") { on_hills({Type::u8, {900, 700}}).check_within(96_KiB); }

TEST_CASE("canny: refusals") {
  check_error([] { canny_program({Type::f32, {4, 4}}); }, {"float32", "uint8"});
  check_error([] { canny_program({Type::u8, {4}}); }, {"(4", "reshape"});
  check_error([] { canny_program({Type::u8, {4, 4, 5}}); }, {"4 channels"});
  check_error([] { canny_program({Type::u8, {4, 4, 0}}); }, {"4 channels"});
  check_error([] { canny_program({Type::u8, {4, 4}}, {std::nan(""), 1}); }, {"NaN"});
  check_error([] { on_hills({Type::u8, {9, 4000}}).check({.device_memory = 4_KiB}); },
              {"--device-memory", "two passes"});
}

}  // namespace
}  // namespace sluice::test
