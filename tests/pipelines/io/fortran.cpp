#include <atomic>
#include <fstream>
#include <optional>
#include <thread>

#include "files.hpp"
#include "io/fortran/reader.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// What reached the file, and the notes that were given.
struct FileReads {
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<std::uint64_t> calls = 0;
  std::atomic<int> notes = 0;
  /// With those from a temporary file.
  std::uint64_t all_bytes = 0;
};

/// The bytes that the process has read from real files, or 0 where the system does not tell.
std::uint64_t bytes_from_disk() {
  std::string label;
  std::uint64_t bytes = 0;
  std::ifstream("/proc/self/io") >> label >> bytes;
  return bytes;
}

/// For what the process reads beside the array, such as that count.
constexpr std::uint64_t other_bytes = 8_KiB;

/// An array in Fortran order whose values are their own index in C order.
template <class T>
class Indices final : public Reader {
 public:
  Indices(Shape shape, FileReads& reads) : shape_(std::move(shape)), reads_(reads) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    ++reads_.calls;
    reads_.bytes += into.size();
    for (std::size_t at = 0; at < into.size(); at += sizeof(T)) {
      std::uint64_t rest = (offset + at) / sizeof(T);
      T index = 0;
      for (const auto length : shape_) {
        index = static_cast<T>(index * length + rest % length);
        rest /= length;
      }
      if (rest != 0) FAIL_CHECK("read past the end");
      std::memcpy(&into[at], &index, sizeof(T));
    }
  }

 private:
  Shape shape_;
  FileReads& reads_;
};

struct Reading {
  std::uint64_t memory_bytes = 0;
  /// Values in a request.
  std::size_t piece = 0;
  int threads = 1;
  /// The array is cut into this many parts, and the requests go round them.
  std::size_t parts = 1;
};

/// Asks for each value once, and checks it.
template <class T = std::uint32_t>
void check_order(const Shape& shape, const Reading& how, FileReads& reads) {
  const Array array{type_of<T>(), shape};
  const Source stored{.bytes = array.bytes(),
                      .open = [&] { return std::make_unique<Indices<T>>(shape, reads); }};
  const auto note = [&](std::string_view) { ++reads.notes; };
  const auto reader = io::from_fortran_order(stored, array, note, how.memory_bytes).open();
  std::vector<T> got(array.values(), T{77}), expected(got.size());
  std::iota(expected.begin(), expected.end(), T{0});
  const std::size_t pieces_in_part = divide_up(got.size(), how.piece * how.parts);
  const std::uint64_t before = bytes_from_disk();
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(static_cast<std::size_t>(how.threads));
  for (auto& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t i = 0; (i = next++) < pieces_in_part * how.parts;) {
        const std::size_t at = (i % how.parts * pieces_in_part + i / how.parts) * how.piece;
        if (at >= got.size()) continue;
        const auto part = std::span(got).subspan(at, std::min(how.piece, got.size() - at));
        reader->read(sizeof(T) * at, std::as_writable_bytes(part));
      }
    });
  }
  workers.clear();
  reads.all_bytes = reads.bytes + bytes_from_disk() - before;
  CHECK_MESSAGE(got == expected, to_string(array), ", memory ", how.memory_bytes, ", piece ",
                how.piece);
}

/// While it lives, no temporary file can be made.
class NoTemporaryFolder {
 public:
  NoTemporaryFolder() {
    if (const char* const named = std::getenv("TMPDIR")) before_ = named;
    ::setenv("TMPDIR", (folder_ / "absent").c_str(), 1);
  }
  ~NoTemporaryFolder() { before_ ? ::setenv("TMPDIR", before_->c_str(), 1) : ::unsetenv("TMPDIR"); }

 private:
  TempFolder folder_;
  std::optional<std::string> before_;
};

void check_small_arrays() {
  FileReads reads;
  for (const auto& shape : {Shape{1, 9}, Shape{7, 5}, Shape{3, 200}, Shape{1500, 3}, Shape{4, 1, 6},
                            Shape{5, 7, 3}, Shape{2, 3, 70}, Shape{3, 2, 5, 4, 2}}) {
    for (const std::uint64_t memory : {16U, 112U, 400U, 2400U, 1U << 20}) {
      for (const std::size_t piece : {1U, 13U, 100'000U})
        check_order(shape, {memory, piece, 3}, reads);
      check_order<std::uint8_t>(shape, {memory, 13}, reads);
      check_order<std::uint16_t>(shape, {memory, 13}, reads);
      check_order<std::uint64_t>(shape, {memory, 13}, reads);
    }
  }
}

}  // namespace

TEST_CASE("Fortran order: any shape, type, memory and range, from several threads") {
  check_small_arrays();
  const NoTemporaryFolder no_folder;
  check_small_arrays();
}

TEST_CASE("Fortran order: ten times the array is read at most twice, in ten times the calls") {
  const std::pair<Shape, Shape> sizes[] = {{{64, 64, 64}, {138, 138, 138}},
                                           {{512, 512}, {1619, 1619}},
                                           {{4, 65'536}, {4, 655'360}},
                                           {{65'536, 4}, {655'360, 4}},
                                           {{8, 8, 8, 8, 8, 8}, {12, 12, 12, 12, 11, 11}}};
  for (const auto& [small, large] : sizes) {
    for (const std::size_t piece : {1000U, 10'000'000U}) {
      FileReads one;
      FileReads ten;
      check_order(small, {512_KiB, piece}, one);
      check_order(large, {512_KiB, piece}, ten);
      INFO(to_string({Type::u32, large}), ": ", one.calls.load(), " and ", ten.calls.load(),
           " calls");
      CHECK(one.bytes == Array{Type::u32, small}.bytes());
      CHECK(ten.bytes == Array{Type::u32, large}.bytes());
      CHECK(one.all_bytes <= 2 * one.bytes + other_bytes);
      CHECK(ten.all_bytes <= 2 * ten.bytes + other_bytes);
      // Tiles of 16,384 values move in runs of about 128, or half that at worst.
      CHECK(one.calls <= one.bytes / 256);
      CHECK(ten.calls <= ten.bytes / 256);
    }
  }
}

TEST_CASE("Fortran order: requests that go round more bands than are kept do not multiply") {
  for (const std::uint64_t rows : {65'536U, 655'360U}) {
    FileReads reads;
    check_order({rows, 4}, {.memory_bytes = 512_KiB, .piece = 100, .threads = 3, .parts = 8},
                reads);
    const std::uint64_t file = 16 * rows;
    CHECK(reads.bytes > file);
    CHECK(reads.all_bytes <= 3 * file + other_bytes);
  }
}

TEST_CASE("Fortran order: only long items need a temporary file, and without one a note says so") {
  const NoTemporaryFolder no_folder;
  FileReads reads;
  check_order({65'536, 4}, {512_KiB, 64}, reads);
  check_order({32, 32, 32}, {512_KiB, 64}, reads);
  CHECK(reads.notes == 0);
  check_order({4, 65'536}, {512_KiB, 64, 3}, reads);
  CHECK(reads.notes == 1);
}
