// Pipes, and sources that are made of other sources.

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cmath>
#include <thread>

#include <sluice/sluice.hpp>

#include "device/stop_scope.hpp"
#include "support/checks.hpp"
#include "support/fed_pipe.hpp"

namespace sluice::test {
namespace {

std::string pattern(std::size_t bytes) {
  std::string text(bytes, '\0');
  for (std::size_t i = 0; i < bytes; i += 7) text[i] = static_cast<char>(i / 7 % 251);
  return text;
}

std::string part_of(const Source& source, std::uint64_t offset, std::uint64_t bytes) {
  std::string text(bytes, '?');
  text.resize(source.open()->read_up_to(offset, std::as_writable_bytes(std::span(text))));
  return text;
}

/// Zeros in order, which fail from `fails_at` on.
Source counted_zeros(std::uint64_t bytes, std::atomic<std::uint64_t>& given,
                     std::uint64_t fails_at = Source::unknown) {
  struct Zeros final : Reader {
    Zeros(std::atomic<std::uint64_t>& count, std::uint64_t end) : so_far(count), failure(end) {}
    void read(std::uint64_t offset, std::span<std::byte> into) override {
      if (offset >= failure) throw InputError("a bad block");
      if (into.size() % 3 != 0) throw Error("an item was split");
      std::ranges::fill(into, std::byte{});
      so_far += into.size();
    }
    std::atomic<std::uint64_t>& so_far;
    std::uint64_t failure;
  };
  return {.name = "zeros",
          .bytes = bytes,
          .open = [&given, fails_at] { return std::make_unique<Zeros>(given, fails_at); },
          .seekable = false};
}

}  // namespace

TEST_CASE("read_file tells a pipe's true length, and reads it in any order") {
  for (const std::size_t bytes : {std::size_t{0}, 1_MiB, 33_MiB + 5}) {
    const std::string content = pattern(bytes + 3);
    const FedPipe pipe(content);
    const Source source = read_file(pipe.path(), 3);
    REQUIRE(source.bytes == bytes);
    CHECK(source.seekable);
    CHECK((part_of(source, bytes / 2, bytes - bytes / 2) == content.substr(3 + bytes / 2)));
    CHECK((part_of(source, 0, bytes) == content.substr(3)));
  }
}

TEST_CASE("a pipe that ends before the length it was given is cut off") {
  const FedPipe pipe("abcdef");
  const Source source = read_file(pipe.path(), 1, 8);
  CHECK_FALSE(source.seekable);
  CHECK_FALSE(source.replayable);
  std::array<std::byte, 8> room{};
  check_error([&] { source.open()->read(0, room); }, {pipe.path().string(), "cut off at byte 5"});
}

TEST_CASE("only the start of a pipe can be read again") {
  const std::string content = pattern(34_MiB);
  const FedPipe pipe(content);
  const Source source = read_in_order(pipe.path());
  CHECK(source.bytes == Source::unknown);
  CHECK(part_of(source, 33_MiB, 2_MiB).size() == 1_MiB);
  CHECK(part_of(source, 7, 100) == content.substr(7, 100));
  check_error([&] { part_of(source, 32_MiB - 1, 2); }, {"is a pipe", "save it to a file"});
}

TEST_CASE("a pipe that nobody writes is waited for, until a stop") {
  const TempFolder folder;
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const Source source = read_in_order(folder / "pipe");
  for (const bool ahead : {false, true}) {
    std::stop_source stop;
    const detail::StopScope scope(stop.get_token());
    const std::jthread stopper([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(80));
      stop.request_stop();
    });
    CHECK_THROWS_AS(part_of(ahead ? read_ahead(source) : source, 0, 1), Cancelled);
  }
}

TEST_CASE("read_ahead starts at once, reads whole items, and keeps to its limit") {
  std::atomic<std::uint64_t> given = 0;
  {
    const Source ahead = read_ahead(counted_zeros(3_GiB, given), 3);
    while (given < 128_MiB) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    CHECK(part_of(ahead, 0, 5) == std::string(5, '\0'));
  }
  CHECK(given < 131_MiB);
}

TEST_CASE("read_ahead gives the same bytes in each run, and a failure only where it lies") {
  const TempFolder folder;
  const std::string content = pattern(3_MiB + 1);
  write_text(folder / "file", content);
  const Source ahead = read_ahead(read_file(folder / "file"));
  for (int run = 0; run < 2; ++run) CHECK((part_of(ahead, 0, 4_MiB) == content));

  std::atomic<std::uint64_t> given = 0;
  const auto reader = read_ahead(counted_zeros(9_MiB, given, 2_MiB), 3).open();
  std::vector<std::byte> room(2_MiB);
  reader->read(0, room);
  check_error([&] { reader->read(2_MiB, room); }, {"a bad block"});
}

TEST_CASE("every float16 is widened exactly") {
  int wrong = 0;
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const double fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : std::nan(""))
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(1024 + fraction, exponent - 25);
    const float got = WidenFloat16{}(static_cast<std::uint16_t>(bits));
    const bool same_size = std::isnan(size) ? std::isnan(got) : std::abs(got) == size;
    wrong += same_size && std::signbit(got) == (bits >= 0x8000) ? 0 : 1;
  }
  CHECK(wrong == 0);
  const std::string odd = "abc";
  check_error([&] { from_float16(read_memory(odd, "odd")); }, {"odd", "3 bytes", "float16"});
}

}  // namespace sluice::test
