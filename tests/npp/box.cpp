#include "box/box.hpp"

#include <doctest/doctest.h>

#include <functional>
#include <numeric>

#include "npp/npp_box.hpp"
#include "support/backends.hpp"

namespace sluice::test {
namespace {

TEST_CASE("box equals NPP's box filter" * doctest::test_suite("gpu")) {
  Runtime runtime = make_runtime();
  for (const Array& array : {Array{Type::u8, {300, 1024}}, Array{Type::u8, {97, 601}},
                             Array{Type::u8, {64, 200, 3}}, Array{Type::u8, {64, 200, 4}},
                             Array{Type::u16, {97, 600}}, Array{Type::u16, {64, 200, 3}}}) {
    std::vector<std::byte> image(array.bytes());
    command::random_input(array, 1).source.open()->read(0, image);
    const NppBox npp(runtime.device(), array);
    for (const int window : {3, 5, 15}) {
      std::vector<std::byte> theirs(image.size());
      std::vector<std::byte> ours(image.size());
      npp(image, theirs, window);
      Steps steps =
          pipelines::box_program(array, {window})
              .prepare(runtime, {.chunk = 25}, {{read_memory(image)}, {write_memory(ours)}});
      run(steps);
      const int differing_bytes = std::inner_product(ours.begin(), ours.end(), theirs.begin(), 0,
                                                     std::plus{}, std::not_equal_to{});
      CHECK_MESSAGE(differing_bytes == 0, to_string(array), " with a window of ", window);
    }
  }
}

}  // namespace
}  // namespace sluice::test
