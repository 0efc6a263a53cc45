#include <zlib.h>

#include "files.hpp"
#include "support/fed_pipe.hpp"

namespace sluice::test {
namespace {

std::string through_pipe(const std::string& content, const io::RawLayout& raw = {},
                         const NoteHandler& note = ignore_note) {
  const FedPipe pipe(content);
  return read_all(io::open(pipe.path(), raw, note));
}

}  // namespace

TEST_CASE("each format gives the same values through a pipe, and is refused if that ends early") {
  const Array array{Type::u8, {300, 400, 3}};
  std::vector<std::string> extensions{".npy", ".png", ".jpg", ".ppm"};
  if (SLUICE_HAS_TIFF) extensions.emplace_back(".tif");
  for (const std::string& extension : extensions) {
    CAPTURE(extension);
    const std::string file = encode(extension, array, noise(array.bytes()));
    CHECK((through_pipe(file) == decode(file, array)));
    check_error([&] { through_pipe(file.substr(0, file.size() / 2)); }, {"/pipe: "});
    check_error([&] { through_pipe(file.substr(0, 9)); }, {"/pipe: "});
  }
  check_error([] { through_pipe(""); }, {"it is empty", "program that writes it"});
  check_error([] { through_pipe("PK\3\4...."); }, {"zip archive"});
}

TEST_CASE("a large array streams from a pipe, which is not copied first") {
  const Array array{Type::u8, {40, 1_MiB}};
  const std::string values = noise(array.bytes());
  const FedPipe pipe(encode(".npy", array, values));
  const io::ArrayFile file = io::open(pipe.path());
  CHECK_FALSE(file.source.replayable);
  CHECK((read_all(file) == values));
}

TEST_CASE("what follows an array in a pipe is noted or refused, as in a file") {
  for (const std::string& file : {encode(".npy", {Type::u8, {2}}, "ab") + "c",
                                  std::string("P5 2 1 255\nabc"), std::string("P5 2 1 99\nabc")}) {
    std::string notes;
    CHECK(through_pipe(file, {}, [&](std::string_view text) { notes += text; }) == "ab");
    CHECK(contains(notes, "byte " + std::to_string(file.size() - 1) + ": more follows"));
  }
  const std::string raw("\1\2\3\4");
  CHECK(through_pipe(raw, {.type = Type::u16}) == raw);
  CHECK(through_pipe(raw, {Type::u16, Shape{1, 2}}) == raw);
  check_error([&] { through_pipe(raw, {Type::u8, Shape{3}}); }, {"more than 3 bytes", "--shape"});
  check_error([&] { through_pipe(raw, {Type::u8, Shape{5}}); }, {"cut off at byte 4"});
  check_error([&] { through_pipe(raw, {.type = Type::f64}); }, {"4 bytes", "float64"});
}

TEST_CASE("a large gzip file is inflated ahead, and its damage is found in its place") {
  const TempFolder folder;
  gzFile file = gzopen((folder / "reads").c_str(), "wb1");
  constexpr int records = 60'000;
  const std::string letters = noise(records + 50);
  const auto sequence = [&](int i) {
    std::string text = letters.substr(static_cast<std::size_t>(i), 50);
    for (char& c : text) c = "ACGT"[c & 3];
    return text;
  };
  for (int i = 0; i < records; ++i) gzprintf(file, ">%d\n%s\n", i, sequence(i).c_str());
  REQUIRE(gzclose(file) == Z_OK);
  const auto right_records = [&](const std::string& content) {
    const FedPipe pipe(content);
    io::RecordReader reader(pipe.path());
    int right = 0;
    for (io::Record record; reader.next(record);)
      right += record.sequence == sequence(right) ? 1 : 0;
    return right;
  };
  const std::string packed = read_text(folder / "reads");
  CHECK(right_records(packed) == records);
  check_error([&] { right_records(packed.substr(0, packed.size() - 4)); },
              {"cut off at byte " + std::to_string(packed.size() - 4)});
}

}  // namespace sluice::test
