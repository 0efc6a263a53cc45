#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.hpp"
#include "graph/files/descriptor.hpp"

using namespace sluice;
using namespace sluice::test;
using namespace std::string_literals;

namespace {

const std::vector<std::string> extensions{".npy", ".raw", ".png", ".jpg", ".pgm"};
const Array grey_image{Type::u8, {3, 4}};

}  // namespace

TEST_CASE("raw: the type and shape must account for every byte") {
  const auto data = noise(24);
  CHECK(decode(data, {Type::f32, {6}}, {.type = Type::f32}) == data);
  CHECK(decode(data, {Type::i16, {3, 4}}, {Type::i16, Shape{3, 4}}) == data);
  CHECK(decode("", {Type::f64, {0}}, {.type = Type::f64}).empty());
  CHECK(encode(".bin", {Type::f64, {3}}, data) == data);
  check_refused(data, "--dtype");
  check_refused(data, "--dtype", {.shape = Shape{6}});
  check_refused(data + "x", "not a whole number of float32", {.type = Type::f32});
  check_refused(data, "24 bytes, but uint8 (5, 4) takes 20", {Type::u8, Shape{5, 4}});
  check_refused(data, "too large", {Type::u8, Shape{1ULL << 32, 1ULL << 32}});
}

TEST_CASE("raw: values that only begin like a format are values") {
  for (const std::string start : {"P5\n", "P2 7 ", "P4 ", "\xff\xd8\xff", "\xff\xd8\xff\xe0",
                                  "\xff\xd8\xff\xc0", "\x89PNG", "PK\3\4", "\x1f\x8b"}) {
    const auto data = start + noise(1000);
    CHECK(decode(data, {Type::u8, {data.size()}}, {.type = Type::u8}) == data);
  }
}

TEST_CASE("a type for raw inputs changes no other input, whole or damaged") {
  for (const auto* extension : {".npy", ".png", ".jpg", ".pgm"}) {
    const auto file = encode(extension, grey_image, std::string(12, 'x'));
    CHECK(decode(file, grey_image, {.type = Type::i8}) == std::string(12, 'x'));
    check_refused(file.substr(0, file.size() - 3), "cut off", {.type = Type::i8});
  }
}

TEST_CASE("with a type, TIFF and BMP are raw values as in release 0.1, with a note") {
  for (const std::string& content : {"II*\0\x08"s, "BM\xb6\4\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0"s}) {
    CHECK(decode(content, {Type::u8, {content.size()}}, {.type = Type::u8}) == content);
    CHECK(contains(notes_on(content, {.type = Type::u8}), "leave out --dtype"));
  }
}

TEST_CASE("a file in another format is refused by its name, and read as raw only with a note") {
  for (const auto& sample : std::vector<std::pair<std::string, std::string>>{
           {"PK\3\4 a.npy", "zip archive, such as .npz"},
           {"\x1f\x8b\x08", "gzip"},
           {"BZh91AY&SY", "bzip2"},
           {std::string(257, '\0') + "ustar", "tar archive"},
           {"GIF89a", "GIF"},
           {"RIFF\x24\0\0\0WAVEfmt "s, "WAV"},
           {"RIFF\x24\0\0\0WEBPVP8 "s, "WebP"},
           {"\x89HDF\r\n\x1a\n", "HDF5"},
           {"\xff\xfeP\0\x32\0"s, "UTF-16"},
           {"\xff\xfe\x31\0,\0\x32\0"s, "UTF-16"},
           {"3\n1.5\n2.5\n", "plain text"},
           {"\xef\xbb\xbft;\xc2\xb5m\r\n1;2,5\r\n", "plain text"},
           {">a\nACGT\n", "FASTA"}}) {
    const std::string& content = sample.first;
    const std::string& name = sample.second;
    const TempFile input(content);
    try {
      io::open(input.path());
      FAIL_CHECK(name, " was not refused");
    } catch (const InputError& error) {
      CHECK_MESSAGE(contains(error.what(), name), name);
      CHECK_FALSE(contains(error.what(), "--dtype"));
    }
    CHECK_MESSAGE(contains(notes_on(content, {.type = Type::u8}), name), name);
    check_refused(content, name, {Type::u8, Shape{1}});
  }
  CHECK(contains(notes_on("P4\n8 1\nx", {.type = Type::u8}), "PBM"));
}

TEST_CASE("raw: ordinary values get no note") {
  for (const auto& data : {noise(1000), std::string(1000, '\0'), std::string(1000, 'd'),
                           bytes_of(std::vector(99, 0.1F)), "BM" + noise(998)}) {
    CHECK(notes_on(data, {.type = Type::u8}).empty());
  }
}

TEST_CASE("an empty or missing file is refused") {
  check_refused("", "empty");
  const TempFolder folder;
  check_error([&] { io::open(folder / "absent.npy"); }, {"absent.npy", "No such file"});
}

TEST_CASE("an output that its format cannot hold is refused at once") {
  const TempFolder folder;
  const auto refused = [&](const char* name, const Array& array, std::string_view cause) {
    check_error([&] { io::create(folder / name, array); }, {name, cause});
  };
  refused("a.txt", grey_image, "extension");
  refused("plain", grey_image, "extension");
  refused("a.png", {Type::f32, {3, 4}}, "not float32");
  refused("a.png", {Type::u8, {12}}, "not uint8 (12)");
  refused("a.png", {Type::u8, {3, 4, 5}}, "not uint8 (3, 4, 5)");
  refused("a.png", {Type::u8, {0, 4}}, "0 rows");
  refused("a.png", {Type::u8, {3, 4}, true}, "before the run");
  refused("a.jpg", {Type::u16, {3, 4}}, "not uint16");
  refused("a.jpeg", {Type::u8, {3, 4, 4}}, "1 or 3");
  refused("a.jpg", {Type::u8, {3, 65501}}, "65500");
  refused("a.pgm", {Type::u8, {3, 4, 3}}, "PGM");
  refused("a.ppm", grey_image, "PPM");
  CHECK(folder.size() == 0);
}

TEST_CASE("an output needs no extension if it is a descriptor, however its name is spelled") {
  const TempFolder folder;
  std::filesystem::create_directory(folder / "fd");
  check_error([&] { io::create(folder / "fd/1", grey_image); }, {"fd/1", "extension"});

  const detail::Descriptor file(
      ::open((folder / "opened").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  std::filesystem::create_symlink("/dev/fd/" + std::to_string(file.number()), folder / "link");
  write_all(folder / "link", grey_image, "twelve bytes");
  CHECK(read_text(folder / "opened") == "twelve bytes");
}

TEST_CASE("an output that is not finished leaves the existing file") {
  const TempFolder folder;
  const auto values = noise(12);
  for (const auto& extension : extensions) {
    const auto path = folder / ("old" + extension);
    write_text(path, "old");
    io::create(path, grey_image).open()->write(0, std::as_bytes(std::span(values)));
    CHECK(read_text(path) == "old");
  }
  CHECK(folder.size() == extensions.size());
}

TEST_CASE("a pipe gets the same bytes as a file") {
  const TempFolder folder;
  const auto values = noise(12);
  for (const auto& extension : {".npy", ".png", ".jpg", ".pgm", ""}) {
    const auto path = folder / ("pipe"s + extension);
    REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
    const int pipe = ::open(path.c_str(), O_RDONLY | O_NONBLOCK);
    CHECK_FALSE(io::create(path, grey_image).seekable);
    write_all(path, grey_image, values);
    std::string got(4096, '\0');
    got.resize(static_cast<std::size_t>(::read(pipe, got.data(), got.size())));
    ::close(pipe);
    CHECK(got == (*extension != 0 ? encode(extension, grey_image, values) : values));
  }
  check_error([&] { io::create(folder / "pipe.npy", {Type::u8, {9}, true}); }, {"a pipe"});
}

TEST_CASE("no format's file takes its name before it is committed") {
  const TempFolder folder;
  const Array array{Type::u8, {30, 40}};
  for (const auto& extension : extensions) {
    const auto path = folder / ("a" + extension);
    const Sink sink = io::create(path, array);
    CHECK(sink.identity.ends_with("/a" + extension));
    const auto writer = sink.open();
    writer->write(0, std::vector<std::byte>(array.bytes()));
    const Writer::Commit commit = writer->finish_deferred(array.bytes());
    CHECK(!std::filesystem::exists(path));
    commit();
    CHECK(std::filesystem::exists(path));
  }
}

TEST_CASE("a file that shrinks after it was opened is an input error") {
  const TempFolder folder;
  const Array array{Type::u8, {30, 40}};
  for (const auto& extension : extensions) {
    const auto path = folder / ("a" + extension);
    write_all(path, array, noise(array.bytes()));
    const auto file = io::open(path, {.type = Type::u8});
    std::filesystem::resize_file(path, 700);
    check_error([&] { read_all(file); }, {path.string(), "shrank"});
  }
}
