#include <sluice/report/races.hpp>

#include "core/capture/script.hpp"
#include "report/text.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// "10-11 likely", for each pair of lines that race.
std::string races_in(const Script& script) {
  std::string all;
  for (const Race& race : find_races(script.process())) {
    const std::string one = race.earlier.site.substr(5) + '-' + race.later.site.substr(5) +
                            (race.certain ? " certain; " : " likely; ");
    if (all.find(one) == std::string::npos) all += one;
  }
  return all;
}

constexpr const char* by_offset = "add_one(float*, unsigned long)";

}  // namespace

TEST_CASE_FIXTURE(Arrays, "two uploads into one buffer are a certain race") {
  upload(in, host, 1000, first, 10);
  upload(in + 600, host, 1000, second, 11);
  CHECK(races_in(*this) == "10-11 certain; ");
  CHECK(
      report::text_of(find_races(process()))
          .starts_with("a.cu:11: error: cudaMemcpyAsync on stream \"stream 2\" may overwrite bytes "
                       "600 to 1000 of \"cudaMalloc at a.cu:2\" too early"));
}

TEST_CASE_FIXTURE(Arrays, "a download that does not wait for its kernel is a likely race") {
  launch(polish, {in, out, 1000}, first, 10);
  std::string expected;
  SUBCASE("nothing orders them") { expected = "10-11 likely; "; }
  SUBCASE("an event") {
    record(50, first);
    wait(second, 50);
  }
  SUBCASE("a wait on another thread") {
    thread = 1;
    synchronize(first, 6);
    thread = 0;
  }
  SUBCASE("the time between two events") {
    record(50, first);
    call("host wait", "cudaEventElapsedTime", 6, {{"event", 51}, {"other_event", 50}}, idle_from);
  }
  SUBCASE("a wait for the default stream, which does not cover a non-blocking one") {
    synchronize(legacy, 6);
    expected = "10-11 likely; ";
  }
  download(host, out, 1000, second, 11);
  // The kernel only reads this one.
  download(host + 1000, in, 1000, third, 12);
  CHECK(races_in(*this) == expected);
}

TEST_CASE_FIXTURE(Arrays, "a wait for the default stream covers the blocking streams") {
  launch(polish, {in, out, 1000}, stream(true), 10);
  synchronize(legacy, 6);
  download(host, out, 1000, second, 11);
  CHECK(races_in(*this).empty());
}

TEST_CASE_FIXTURE(Arrays,
                  "cudaMemcpy has ended when it returns, unless it uploads pageable memory") {
  synchronous = true;
  upload(in, host, 1000, legacy, 10);
  upload(out, ordinary_memory, 1000, legacy, 11);
  synchronous = false;
  download(host + 1000, in, 1000, first, 12);
  download(host + 2000, out, 1000, first, 13);
  CHECK(races_in(*this) == "11-13 certain; ");
}

TEST_CASE_FIXTURE(Arrays, "a base pointer and an offset raise no alarm") {
  SUBCASE("on a stream for each chunk, with no copies to go by") {
    for (std::uint64_t i = 0; i < 4; ++i)
      launch(by_offset, {in, i * 250}, i % 2 != 0 ? first : second, 11);
  }
  SUBCASE("on a stream for each engine") {
    for (std::uint64_t i = 0; i < 4; ++i) {
      launch(by_offset, {in, i}, first, 11);
      record(50, first);
      wait(second, 50);
      download(host + i * 1000, in + i * 1000, 1000, second, 12);
    }
  }
  SUBCASE("in a single launch") {
    upload(in, host, 1000, first, 10);
    upload(in + 1000, host + 1000, 1000, second, 10);
    launch(by_offset, {in, 250}, second, 11);
  }
  SUBCASE("nor does the end of a range") {
    launch("fill(float*, float*)", {in, in + 1000}, first, 11);
    upload(in + 1000, host, 1000, second, 10);
  }
  CHECK(races_in(*this).empty());
}

TEST_CASE_FIXTURE(Arrays, "a slot whose last chunk is shorter is no base pointer") {
  for (const std::uint64_t count : {250U, 250U, 100U}) {
    launch(polish, {in, out, count}, first, 11);
    download(host, out, 4 * count, second, 12);
  }
  CHECK(races_in(*this) == "11-12 likely; 12-11 likely; ");
}

TEST_CASE_FIXTURE(Arrays, "copies with a pitch race only where their rows meet") {
  const auto fill = [&](std::uint64_t address, Handle on, int line) {
    work(call("memset", "cudaMemset2DAsync", line,
              {{"stream", on}, {"to", {address, 100, 200, 50}}}),
         {{"does", "memset"}}, now, 1000);
  };
  fill(in, first, 10);
  fill(in + 100, second, 11);
  CHECK(races_in(*this).empty());
  fill(in + 49 * 200 + 100, first, 12);
  CHECK(races_in(*this) == "11-12 certain; ");
}

TEST_CASE_FIXTURE(Arrays, "a pool may give an address out again, but a free races with a use") {
  constexpr std::uint64_t address = 0x7f80'0000'0000;
  const auto use_scratch = [&](Handle on, Handle free_on) {
    call("allocate", "cudaMallocAsync", 10,
         {{"address", address}, {"bytes", 1000}, {"stream", on}});
    upload(address, host, 1000, on, 11);
    call("free", "cudaFreeAsync", 12, {{"address", address}, {"stream", free_on}});
  };
  use_scratch(first, first);
  use_scratch(second, second);
  CHECK(races_in(*this).empty());
  use_scratch(first, second);
  CHECK(races_in(*this) == "11-12 certain; ");
}

TEST_CASE_FIXTURE(Arrays, "with a host function, only what ran out of order is a race") {
  upload(in, host, 1000, first, 10);
  call("host function", "cudaLaunchHostFunc", 11, {{"stream", first}});
  upload(in, host, 1000, second, 12);
  CHECK(races_in(*this).empty());
  upload(out, host, chunk_bytes, first, 13);
  idle_from = 0;
  upload(out, host, chunk_bytes, second, 14);
  CHECK(races_in(*this) == "13-14 certain; ");
}
