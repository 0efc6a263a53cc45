#include "io/fortran.hpp"

#include <atomic>
#include <thread>

#include "files.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// An array in Fortran order whose values are their own index in C order.
class Indices final : public Reader {
 public:
  Indices(Shape shape, std::atomic<int>& reads) : shape_(std::move(shape)), reads_(reads) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    ++reads_;
    for (std::size_t at = 0; at < into.size(); at += 4) {
      std::uint64_t rest = (offset + at) / 4;
      std::uint32_t index = 0;
      for (const auto length : shape_) {
        index = static_cast<std::uint32_t>(index * length + rest % length);
        rest /= length;
      }
      if (rest != 0) FAIL_CHECK("read past the end");
      std::memcpy(&into[at], &index, 4);
    }
  }

 private:
  Shape shape_;
  std::atomic<int>& reads_;
};

/// Reads all in pieces of `piece` values, checks it, and returns the reads that reached the file.
int check_order(const Shape& shape, std::uint64_t band_bytes, std::size_t piece, int threads) {
  const Array array{Type::u32, shape};
  std::atomic<int> reads = 0;
  const Source stored{.bytes = array.bytes(),
                      .open = [&] { return std::make_unique<Indices>(shape, reads); }};
  const auto reader = io::from_fortran_order(stored, array, band_bytes).open();
  std::vector<std::uint32_t> got(array.values(), ~0U), expected(got.size());
  std::iota(expected.begin(), expected.end(), 0U);
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(static_cast<std::size_t>(threads));
  for (auto& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t at = 0; (at = next.fetch_add(piece)) < got.size();) {
        const auto part = std::span(got).subspan(at, std::min(piece, got.size() - at));
        reader->read(4 * at, std::as_writable_bytes(part));
      }
    });
  }
  workers.clear();
  CHECK_MESSAGE(got == expected, to_string(array), ", band ", band_bytes, ", piece ", piece);
  return reads;
}

}  // namespace

TEST_CASE("Fortran order: any shape, band and range, from several threads") {
  for (const auto& shape : {Shape{1, 9}, Shape{7, 5}, Shape{3, 200}, Shape{1500, 3}, Shape{4, 1, 6},
                            Shape{5, 7, 3}, Shape{2, 3, 70}, Shape{3, 2, 5, 4, 2}}) {
    for (const std::uint64_t band_bytes : {4U, 28U, 100U, 600U, 1U << 20}) {
      for (const std::size_t piece : {1U, 13U, 100'000U}) check_order(shape, band_bytes, piece, 3);
    }
  }
}

TEST_CASE("Fortran order: short requests do not become short reads") {
  CHECK(check_order({4096, 64}, 256_KiB, 64, 1) == 4 * 64);  // a read for each band and column
  CHECK(check_order({4, 65536}, 512_KiB, 64, 1) == 2 * 4);   // two passes, in windows
}
