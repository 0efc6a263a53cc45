#include "files.hpp"

using namespace sluice;
using namespace sluice::test;
using namespace std::string_literals;

namespace {

std::string npy(const std::string& header, const std::string& data = "", char version = 1) {
  std::string file = "\x93NUMPY"s + version + '\0';
  for (int byte = 0; byte < (version == 1 ? 2 : 4); ++byte) {
    file += static_cast<char>(header.size() >> (8 * byte));
  }
  return file + header + data;
}

std::string dict(const std::string& descr, const std::string& shape, bool fortran = false) {
  return "{'descr': '" + descr + "', 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': " + shape + ", }";
}

}  // namespace

TEST_CASE("npy: every version and spelling of a header") {
  const auto data = noise(24);
  const Array array{Type::f32, {2, 3}};
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(decode(npy(dict("<f4", "(2, 3)") + "  \n", data, version), array) == data);
  }
  CHECK(decode(npy(R"({"shape":(2L,3L,),"descr":"=f4","fortran_order":False})", data), array) ==
        data);
  CHECK(decode(npy(dict("<f4", "(2, 3)") + std::string(70'000, ' '), data, 2), array) == data);
  CHECK(decode(npy(dict("<f4", "(2, 3)"), data + "a second array"), array) == data);
}

TEST_CASE("npy: a type may be a letter or a name, and a code counts bytes") {
  for (const auto& [descr, type] : std::vector<std::pair<std::string, Type>>{{"<f", Type::f32},
                                                                             {"float32", Type::f32},
                                                                             {"single", Type::f32},
                                                                             {"=d", Type::f64},
                                                                             {"float", Type::f64},
                                                                             {"B", Type::u8},
                                                                             {"bool", Type::u8},
                                                                             {"b", Type::i8},
                                                                             {"int8", Type::i8},
                                                                             {"<h", Type::i16},
                                                                             {"uint16", Type::u16},
                                                                             {"<i", Type::i32},
                                                                             {"I", Type::u32},
                                                                             {"<l", Type::i64},
                                                                             {"i8", Type::i64},
                                                                             {"u8", Type::u64},
                                                                             {"Q", Type::u64}}) {
    const auto data = noise(size_of(type));
    CHECK(decode(npy(dict(descr, "(1,)"), data), {type, {1}}) == data);
  }
  CHECK(decode(npy(dict(">f", "()"), "\x3f\xc0\0\0"s), {Type::f32, {}}) == bytes_of<float>({1.5}));
  for (const char* half : {"<e", "float16", "<f2"})
    CHECK(decode(npy(dict(half, "(1,)")) + "\1\x3c", {Type::f32, {1}}) ==
          bytes_of<float>({0x1.004p0F}));
  check_refused(npy(dict("<D", "(0,)")), "complex");
  for (const char* odd : {"", "f single", "f32"})
    check_refused(npy(dict(odd, "(0,)")), "not supported");
}

TEST_CASE("npy: what follows the array gets a note") {
  CHECK(notes_on(npy(dict("|u1", "(2,)"), "ab")).empty());
  CHECK(contains(notes_on(npy(dict("|u1", "(2,)"), "abc")), "more follows the uint8 (2)"));
}

TEST_CASE("npy: big-endian, bool and Fortran order") {
  CHECK(decode(npy(dict(">i2", "(2,)"), "\1\2\xff\xfe"), {Type::i16, {2}}) ==
        bytes_of<std::int16_t>({0x0102, -2}));
  CHECK(decode(npy(dict(">f4", "()"), "\x3f\xc0\0\0"s), {Type::f32, {}}) == bytes_of<float>({1.5}));
  CHECK(decode(npy(dict(">u8", "(1,)"), "\1\2\3\4\5\6\7\x08"), {Type::u64, {1}}) ==
        bytes_of<std::uint64_t>({0x0102030405060708}));
  CHECK(decode(npy(dict("|b1", "(2,)"), "\1\0"s), {Type::u8, {2}}) == "\1\0"s);
  CHECK(decode(npy(dict(">u2", "(2, 3)", true), "\0\1\0\4\0\2\0\5\0\3\0\6"s),
               {Type::u16, {2, 3}}) == bytes_of<std::uint16_t>({1, 2, 3, 4, 5, 6}));
  CHECK(decode(npy(dict("<f8", "(3, 0, 2)", true)), {Type::f64, {3, 0, 2}}).empty());
}

TEST_CASE("npy: what is written is read back") {
  for (int type = 0; type <= static_cast<int>(Type::f64); ++type) {
    for (const auto& shape : {Shape{}, Shape{0}, Shape{7}, Shape{4, 0}, Shape{2, 3, 5}}) {
      const Array array{static_cast<Type>(type), shape};
      const auto values = noise(array.bytes());
      CHECK(decode(encode(".npy", array, values), array) == values);
    }
  }
  CHECK(encode(".NPY", {Type::u8, {3}}, "abc") ==
        npy(dict("|u1", "(3,)") + std::string(60, ' ') + '\n', "abc"));
}

TEST_CASE("npy: a ragged array gets the length that the run wrote") {
  const Array most{Type::i16, {1'000'000'000'000, 2}, true};
  CHECK(decode(encode(".npy", most, "aabbccdd"), {Type::i16, {2, 2}}) == "aabbccdd");
  CHECK(decode(encode(".npy", most, ""), {Type::i16, {0, 2}}).empty());
}

TEST_CASE("npy: refusals name the cause") {
  check_refused(npy(dict("<c8", "(0,)")), "complex");
  check_refused(npy(dict("|O", "(0,)")), "object");
  check_refused(npy(dict("<U3", "(0,)")), "<U3");
  check_refused(npy("{'descr': [('x', '<f4')], 'shape': (0,)}"), "structured");
  check_refused(npy("{'descr': '<f4', 'shape': (0,)}"), "fortran_order");
  check_refused(npy(dict("<f4", "(-1,)")), "byte 61: expected a length");
  check_refused(npy(dict("<f4", "(0,)"), "", 4), "version 4.0");
  check_refused(npy(dict("<f4", "(1000000000000,)"), "abcd"), "cut off");
  check_refused(npy(dict("<f4", "(4294967296, 4294967296)")), "too large");
  check_refused("\x93NUMPY\2\0\xff\xff\xff\xff{"s, "limit is 1 MiB");
  std::string axes = "(";
  for (int axis = 0; axis < 65; ++axis) axes += "1,";
  check_refused(npy(dict("|u1", axes + ")"), "a"), "64 axes");

  const auto whole = npy(dict("<f4", "(2,)"), noise(8));
  for (std::size_t length = 6; length < whole.size(); ++length) {
    check_refused(whole.substr(0, length), "cut off at byte " + std::to_string(length));
  }
}
