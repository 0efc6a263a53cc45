#include "files.hpp"

using namespace sluice;
using namespace sluice::test;
using namespace std::string_literals;

TEST_CASE("PGM: every spelling gives the same samples") {
  for (const auto* file : {
           "P5\n3 2\n255\n\n #\r5\1",
           "P5 3 2 99 \n #\r5\1",
           "P5\r\n3 2\r\n255\r\n\n #\r5\1",
           "P5\r3 2\r255\r\n #\r5\1",
           "P5#a\n3#b\n\t2 # c\n255#d\n\n #\r5\1\n",
           "P5\n3 2\n255\n\n #\r5\1P5\n1 1\n255\nx",
           "P2\n3 2\n255\n10 32 35\n13 53 1\n",
           "P2 3 2 53 010 32 35 13 53 1",
           "\xef\xbb\xbfP2\r\n# \xc3\xa9\r\n3 2\r\n255\r\n\r\n10\t32 35 # row\r\n13 53 1\r\n# end",
       }) {
    CHECK_MESSAGE(decode(file, {Type::u8, {2, 3}}) == "\n #\r5\1", std::string(file));
  }
}

TEST_CASE("PGM: what follows the pixels is ignored with a note, unless it is a line end") {
  for (const auto& [file, place] : std::vector<std::pair<std::string, std::string>>{
           {"P5\n2 1\n255\n\n\2\0\0"s, "byte 13"},
           {"P5\n2 1\n15\n\n\2junk", "byte 12"},
           {"P5\r2 1\r255\r\n\2junk", "byte 13"},
           {"P5\r\n2 1\r\n255\r\n\n\2junk", "byte 16"},
           {"P5\n2 1\n255\n\n\2" + std::string(40, ' ') + "junk", "byte 13"},
           {"P2\n2 1\n15\n10 2\n3", "line 5"},
           {"P2\n2 1\n15\n10 2\nP2 1 1 9 3", "line 5"}}) {
    CHECK(decode(file, {Type::u8, {1, 2}}) == "\n\2");
    CHECK_MESSAGE(contains(notes_on(file), place + ": more follows"), file);
  }
  CHECK(notes_on("P5\n2 1\n255\nab\r\n").empty());
  CHECK(notes_on("P2\n2 1\n9\n1 2\n\n# end\n").empty());
}

TEST_CASE("PGM and PPM: the largest value is read, written and held to") {
  CHECK(appearance_of("P2 1 1 15 3").largest_value == 15);
  CHECK(appearance_of("P6 1 1 4095 \1\1\1\1\1\1").largest_value == 4095);
  CHECK(appearance_of("P5 1 1 255 a") == Appearance{.axes = Axes::picture});
  CHECK(encode(".pgm", {Type::u8, {1, 1}}, "\3", {.largest_value = 15}) == "P5\n1 1\n15\n\3");
  check_error([] { encode(".pgm", {Type::u8, {2, 1}}, "\3a", {.largest_value = 15}); },
              {"row 1 has the sample 97"});
}

TEST_CASE("PPM: 16-bit samples are big-endian, and are not scaled") {
  const Array array{Type::u16, {1, 1, 3}};
  const auto values = bytes_of<std::uint16_t>({1, 258, 4095});
  CHECK(decode("P3 1 1 4095 1 258 4095", array) == values);
  CHECK(decode("P6 1 1 4095 \0\1\1\2\x0f\xff"s, array) == values);
  CHECK(decode("P6 1 1 65535 \0\1\1\2\x0f\xff"s, array) == values);
  CHECK(encode(".ppm", array, values) == "P6\n1 1\n65535\n\0\1\1\2\x0f\xff"s);
}

TEST_CASE("PGM and PPM: refusals name the place and the cause") {
  check_refused("P4\n8 1\nx", "PBM");
  check_refused("P5\n2 ", "line 2: cut off before the height");
  check_refused("P5\n0 2\n255\n", "line 2: the width is \"0\"");
  check_refused("P5\n2 -2\n255\n", "the height is \"-2\"");
  check_refused("P5\n18446744073709551617 1\n255\nx", "the width");
  check_refused("P5\n1 1\n65536\nxx", "line 3: the largest value");
  check_refused("P5\n#" + std::string(2'000'000, 'x') + "\n1 1\n255\nx", "limit of 1 MiB");
  check_refused("P6\n16777216 2147483647\n65535\nx", "promises");
  check_refused("P2\n100000 100000\n255\n1 2 3", "promises");
  check_refused("P5\n2 2\n255\nabc", "cut off at byte 14");
  check_refused("P5\r\n2 2\r\n255\r\nabc", "cut off");
  check_refused("P5\n1 2\n97\nab", "row 1 has the sample 98");
  check_refused("P2\n2 2\n255\n100 200\n100", "line 5: cut off before a sample");
  check_refused("P2\r\n2 1\r\n9\r\n1\r\n10", "line 5: a sample is \"10\"");
  check_refused("P2\n2 1\n9\n1 2.5", "a sample is \"2.5\"");
}
