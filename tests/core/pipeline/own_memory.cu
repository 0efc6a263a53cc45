// The user's own device memory, mappings and CUDA calls, beside Sluice's.

#include <sys/mman.h>

#include <latch>
#include <thread>

#include <sluice/device/buffer.hpp>
#include <sluice/device/pinned.hpp>

#include "core/pipeline/common.hpp"
#include "support/child.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;
using namespace sluice::test;

TEST_CASE("a resident is copied from device memory, after the work that is filling it") {
  Runtime runtime = make_runtime();
  const Buffer<int> staged(runtime.device(), 1000, {Memory::pinned});
  const Buffer<int> table(runtime.device(), 1000);
  const Stream stream(runtime.device());
  const auto fill = [&](int first) {
    std::iota(staged.begin(), staged.end(), first);
    stream.copy(table, staged);
  };
  fill(5);
  Ints out(1000);
  Pipeline job;
  job.indices(1);
  const auto resident = job.resident(table);
  job.output(resident, out);
  Plan plan = runtime.prepare(job);
  fill(70);
  plan.run();
  CHECK(out == series(1000, 5));

  // This thread has made no call to CUDA.
  std::thread([&] { plan.bind(resident, table); }).join();
  plan.run();
  CHECK(out == series(1000, 70));
}

TEST_CASE("the offsets of a ragged input are refused in device memory") {
  Runtime runtime = make_runtime();
  const Ints values(4);
  const Buffer<std::uint64_t> offsets(runtime.device(), 3);
  Pipeline job;
  Ints out;
  job.output(job.ragged_input(values, offsets), collect(out));
  check_error([&] { runtime.prepare(job); }, {"offsets", "in device memory"});
}

TEST_CASE("a read-only mapping can be pinned, and is then read as pinned memory") {
  constexpr std::size_t count = 1 << 16;
  const std::size_t bytes = count * sizeof(int);
  void* const mapped =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mapped != MAP_FAILED);
  std::iota(static_cast<int*>(mapped), static_cast<int*>(mapped) + count, 0);
  REQUIRE(::mprotect(mapped, bytes, PROT_READ) == 0);
  const std::span in(static_cast<const int*>(mapped), count);
  Runtime runtime = make_runtime();
  {
    const ScopedPin pin(runtime.device(), in);
    CHECK(runtime.device().memory_of(mapped, bytes) == Memory::pinned);
    for (const Layout layout : {Layout::engines, Layout::zero_copy}) {
      const Buffer<int> out(runtime.device(), count, {Memory::pinned});
      Pipeline job;
      job.output(job.map("twice", Twice{}, job.input(in)), out);
      runtime.run(job, {.layout = layout});
      CHECK(std::ranges::equal(out, series(count, 0, 2)));
    }
  }
  ::munmap(mapped, bytes);
}

#ifdef __CUDACC__
TEST_SUITE_BEGIN("gpu");

TEST_CASE("a resident is copied from memory that CUDA itself has allocated") {
  const Ints values = series(100);
  for (const bool from_pool : {false, true}) {
    int* table = nullptr;
    REQUIRE((from_pool ? cudaMallocAsync(&table, 400, nullptr) : cudaMalloc(&table, 400)) ==
            cudaSuccess);
    REQUIRE(cudaMemcpy(table, values.data(), 400, cudaMemcpyDefault) == cudaSuccess);
    Ints out(90);
    Pipeline job;
    job.indices(1);
    job.output(job.resident(std::span(table + 10, 90)), out);
    REQUIRE(cudaFree(table) == cudaSuccess);
    make_runtime().run(job);
    CHECK(out == series(90, 10));
  }
}

TEST_CASE("an error that the caller left pending is logged, and fails no run") {
  Runtime runtime = make_runtime();
  CHECK(standard_error_of([&] { check_runs_next_job(runtime); }).empty());
  REQUIRE(cudaSetDevice(9999) == cudaErrorInvalidDevice);
  const std::string logged = standard_error_of([&] { check_runs_next_job(runtime); });
  CHECK_MESSAGE(logged.find("cudaErrorInvalidDevice") != std::string::npos, logged);
  CHECK(std::ranges::count(logged, '\n') == 1);
}

TEST_CASE("the link is timed on streams of its own, and never while a plan runs") {
  std::atomic<int> copies = 0;
  std::atomic<int> streams = 0;
  const auto count = [&](const Call& call) {
    copies += call.name == "copy" ? 1 : 0;
    streams += call.name == "create stream" ? 1 : 0;
    return true;
  };
  Runtime runtime(open_wrapped({.backend = Backend::cuda}, count), {});
  const Buffer<int> in(runtime.device(), 16_MiB, {Memory::pinned});
  const Buffer<int> out(runtime.device(), 16_MiB, {Memory::pinned});
  Pipeline large;
  large.output(large.map("twice", Twice{}, large.input(in)), out);
  {
    std::latch begun(1);
    Pipeline endless;
    endless.source("wait", writes(endless.channel<int>()), [&](Chunk& chunk, Rows<int>) {
      begun.count_down();
      block_until_stopped(chunk);
      return 0;
    });
    const Run run = runtime.prepare(endless).start();
    begun.wait();
    CHECK(runtime.prepare(large).summary().schedule.layout == Layout::engines);
    CHECK(copies == 0);
  }
  streams = 0;
  runtime.prepare(large);
  CHECK(copies > 0);
  CHECK(streams == 2);
}

TEST_SUITE_END();
#endif
