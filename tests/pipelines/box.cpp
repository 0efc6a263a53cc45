#include "box/box.hpp"

#include "pipelines/example.hpp"

namespace sluice::test {
namespace {

using pipelines::box_program;
using pipelines::BoxOptions;

Example filtering(const Array& array, const BoxOptions& options) {
  return {box_program(array, options), {random_bytes(array)}};
}

TEST_CASE("box: a worked example for each border and rounding") {
  const auto gives = [](const BoxOptions& options, const std::vector<std::uint8_t>& means) {
    const Example example(box_program({Type::u8, {1, 3}}, options),
                          {pack<std::uint8_t>({0, 10, 40})});
    CHECK((example.expected() == pack(means)));
    example.check();
  };
  gives({3, Edge::clamp, false}, {3, 16, 30});
  gives({3, Edge::clamp, true}, {3, 17, 30});
  gives({3, Edge::reflect, false}, {6, 16, 20});
  gives({5, Edge::reflect, true}, {20, 14, 12});
}

TEST_CASE("box: awkward shapes, also smaller than the window and one row a chunk") {
  const std::vector<std::vector<std::uint64_t>> shapes{
      {0, 4}, {1, 1}, {9}, {2, 3}, {1, 509}, {16, 1030}, {31, 40, 2}, {7, 520, 3}, {5, 33, 4}};
  for (const auto& shape : shapes) {
    for (const int window : {1, 5, 15}) {
      filtering({Type::u8, shape}, {window}).check();
      filtering({Type::u16, shape}, {window, Edge::reflect, true}).check({.chunk = 1});
    }
  }
}

TEST_CASE("box: wide windows, whose sums pass 32 bits") {
  for (const int window : {63, 255, 257, 4095}) {
    filtering({Type::u16, {window < 300 ? 17U : 3U, 700}}, {window, Edge::reflect, true})
        .check({.chunk = 9});
    const Array white{Type::u16, {1, 4000}};
    const Example example(box_program(white, {window}), {Bytes(white.bytes(), std::byte{0xff})});
    CHECK((example.expected() == Bytes(white.bytes(), std::byte{0xff})));
    example.check();
  }
}

TEST_CASE("box: every schedule, and small budgets") {
  filtering({Type::u8, {41, 45, 3}}, {7, Edge::reflect, true}).check_every_schedule(5);
  filtering({Type::u8, {900, 700}}, {}).check_within(64_KiB);
}

TEST_CASE("box: refusals") {
  check_error([] { box_program({Type::f32, {4, 4}}); }, {"float32", "uint8"});
  check_error([] { box_program({Type::u8, {4, 4}}, {4}); }, {"--window", "odd"});
  check_error([] { box_program({Type::u8, {4, 4}}, {4097}); }, {"4095"});
  check_error([] { box_program({Type::u8, {4, 4}}, {3, Edge::constant}); }, {"reflect"});
}

}  // namespace
}  // namespace sluice::test
