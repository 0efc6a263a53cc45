#include "files.hpp"
#include "io/jpeg.hpp"
#include "io/png.hpp"

using namespace sluice;
using namespace sluice::test;

TEST_CASE("images: lossless formats give back what was written") {
  for (const Type type : {Type::u8, Type::u16}) {
    for (const auto& shape : {Shape{1, 1}, Shape{300, 251}, Shape{5, 3, 2}, Shape{2, 7, 3},
                              Shape{3, 1, 4}, Shape{1, 1'000'001}}) {
      const Array array{type, shape};
      const auto values = noise(array.bytes());
      CHECK(decode(encode(".png", array, values), array) == values);
      if (shape.size() == 3 && shape[2] != 3) continue;
      CHECK(decode(encode(".pnm", array, values), array) == values);
    }
  }
  CHECK(decode(encode(".png", {Type::u8, {2, 2, 1}}, "abcd"), {Type::u8, {2, 2}}) == "abcd");
}

TEST_CASE("images: reads and writes may end inside a row, but go in order") {
  const TempFolder folder;
  const Array array{Type::u16, {6, 5}};
  const auto values = noise(array.bytes());
  for (const std::size_t piece : {2U, 12U, 30U}) {
    const auto writer = io::create(folder / "a.png", array).open();
    for (std::size_t at = 0; at < values.size(); at += piece) {
      writer->write(at, std::as_bytes(std::span(values).subspan(at, piece)));
    }
    writer->finish(values.size());

    const auto file = io::open(folder / "a.png");
    CHECK(file.image);
    CHECK_FALSE(file.source.seekable);
    const auto reader = file.source.open();
    std::string got(values.size(), '\0');
    const auto into = std::as_writable_bytes(std::span(got));
    check_error<Error>([&] { reader->read(10, into.first(10)); }, {"in order"});
    for (std::size_t at = 0; at < got.size(); at += piece)
      reader->read(at, into.subspan(at, piece));
    CHECK(got == values);
    CHECK(read_all(file) == values);  // a second run
  }
  check_error<Error>([&] { write_all(folder / "a.png", array, values.substr(0, 10)); },
                     {"only 10"});
}

TEST_CASE("images: one that was replaced after it was opened is refused") {
  const TempFolder folder;
  for (const auto* name : {"a.png", "a.jpg"}) {
    write_all(folder / name, {Type::u8, {2, 2}}, "abcd");
    const auto file = io::open(folder / name);
    write_all(folder / name, {Type::u8, {2, 90}}, noise(180));
    check_error([&] { read_all(file); }, {name, "changed from uint8 (2, 2) to uint8 (2, 90)"});
  }
}

TEST_CASE("images: a failed write comes out through the codec as it was thrown") {
  struct FullDisk final : Writer {
    void write(std::uint64_t offset, std::span<const std::byte> from) override {
      if (offset + from.size() > 100) throw Error("the disk is full");
    }
  };
  const Sink file{.open = [] { return std::make_unique<FullDisk>(); }};
  const Array array{Type::u8, {800, 800}};
  const auto values = noise(array.bytes());
  for (const Sink& sink : {io::create_png(file, array), io::create_jpeg(file, array)}) {
    check_error<Error>([&] { sink.open()->write(0, std::as_bytes(std::span(values))); },
                       {"the disk is full"});
  }
}
