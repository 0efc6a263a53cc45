#include "files.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct Rewritten {
  Appearance appearance;
  std::vector<std::string> notes;
};

/// What a file of one pixel holds after it was written with `appearance`.
Rewritten rewrite(std::string_view extension, const Appearance& appearance,
                  const Array& array = {Type::u8, {1, 1, 3}}) {
  Rewritten result;
  result.appearance =
      appearance_of(encode(extension, array, std::string(array.bytes(), '\0'), appearance,
                           [&](std::string_view text) { result.notes.emplace_back(text); }));
  return result;
}

}  // namespace

TEST_CASE("appearance: JPEG and PNG hold each orientation, and a profile of several markers") {
  for (const char* extension : {".jpg", ".png"}) {
    for (std::uint16_t orientation = 1; orientation <= 8; ++orientation) {
      const Appearance appearance{
          .orientation = orientation, .colour_space = {noise(200'000)}, .axes = Axes::picture};
      const auto result = rewrite(extension, appearance);
      CHECK(result.appearance == appearance);
      CHECK(result.notes.empty());
    }
  }
}

TEST_CASE("appearance: one note names all that a format cannot hold, and nothing else") {
  const Appearance all{.orientation = 6,
                       .largest_value = 15,
                       .transparent_colour = {1, 2, 3},
                       .colour_space = {"a profile", {{"gAMA", "gggg"}}, true}};
  const std::vector<std::string> parts{"orientation", "largest", "transparent", "profile", "gamma"};
  // An x for each of those parts that is lost.
  for (const auto& [extension, lost] :
       {std::pair{".png", ".x..."}, {".jpg", ".xx.x"}, {".ppm", "x.xxx"}, {".npy", "xxxxx"}}) {
    const auto notes = rewrite(extension, all).notes;
    REQUIRE(notes.size() == 1);
    for (std::size_t i = 0; i < parts.size(); ++i)
      CHECK(contains(notes[0], parts[i]) == (lost[i] == 'x'));
    CHECK(rewrite(extension, {.colour_space = {.png_chunks = {{"sRGB", "\1"}}}}).notes.empty());
  }
}

TEST_CASE("appearance: a part that does not fit the samples is left out") {
  const auto check_dropped = [](const char* extension, const Appearance& appearance,
                                const Array& array) {
    const auto result = rewrite(extension, appearance, array);
    CHECK(result.appearance == Appearance{.axes = Axes::picture});
    CHECK(result.notes.size() == 1);
  };
  check_dropped(".pgm", {.largest_value = 4095}, {Type::u8, {1, 1}});
  check_dropped(".pgm", {.largest_value = 15}, {Type::u16, {1, 1}});
  check_dropped(".png", {.transparent_colour = {1, 2, 3}}, {Type::u8, {1, 1}});
  check_dropped(".png", {.transparent_colour = {256}}, {Type::u8, {1, 1}});
  check_dropped(".jpg", {.colour_space = {std::string(16, ' ') + "RGB "}}, {Type::u8, {1, 1}});
}
