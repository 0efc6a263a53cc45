// The calls that a run makes, and the pages that it asks for.

#include <sys/mman.h>

#include <map>

#include <sluice/device/pinned.hpp>

#include "core/pipeline/common.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct Counted {
  std::map<std::string_view, int> calls;
  Runtime runtime{open_wrapped({.backend = backend()},
                               [this](const Call& call) { return ++calls[call.name] != 0; }),
                  2};
};

}  // namespace

TEST_CASE_FIXTURE(Counted,
                  "a chunk on a stream of its own gets one event, however many tasks it has") {
  const Ints values = series(10'000);
  const PinnedVector<int> in(values.begin(), values.end(), runtime.device());
  PinnedVector<int> out(in.size(), runtime.device());
  Pipeline job;
  auto channel = job.input(in);
  for (int i = 0; i < 4; ++i) channel = job.map("twice", Twice{}, channel);
  job.output(channel, out);
  runtime.run(job, {.chunk = 100, .streams = 2});
  CHECK(std::ranges::equal(out, series(in.size(), 0, 16)));
  CHECK(calls["copy"] + calls["launch"] == 600);
  // A slot's first chunk has one more for each of its three buffers.
  CHECK(calls["record"] == 100 + 2 * 3);
}

TEST_CASE_FIXTURE(Counted, "a chunk's uploads of middling size go in one call") {
  const Ints values = series(1_MiB);
  const PinnedVector<int> a(values.begin(), values.end(), runtime.device());
  const PinnedVector<int> b(values.begin(), values.end(), runtime.device());
  PinnedVector<int> out(a.size(), runtime.device());
  Pipeline job;
  job.output(job.map("add", std::plus<int>{}, job.input(a), job.input(b)), out);
  for (const auto& [chunks, batches] : {std::pair(1U, 0), std::pair(16U, 16), std::pair(512U, 0)}) {
    calls.clear();
    std::ranges::fill(out, -1);
    runtime.run(job, {.chunk = a.size() / chunks, .layout = Layout::engines});
    CHECK(std::ranges::equal(out, series(a.size(), 0, 2)));
    CHECK(calls["copy batch"] == batches);
    CHECK(calls["copy"] == 3 * static_cast<int>(chunks) - 2 * batches);
  }
}

TEST_CASE("an output that has no pages yet gets them ahead of its copies, and once") {
  constexpr std::size_t size = 24_MiB / sizeof(int);
  void* const mapped =
      ::mmap(nullptr, 32_MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mapped != MAP_FAILED);
  // Some systems have no huge pages.
  const bool has_huge_pages = ::madvise(mapped, 4096, MADV_HUGEPAGE) == 0;
  const std::span out(static_cast<int*>(mapped) + 1025, size);
  const Ints in = series(size);
  Runtime runtime = make_runtime(1);
  Pipeline job;
  job.output(job.map("twice", Twice{}, job.input(in)), out);
  const Plan plan = runtime.prepare(job, {.chunk = 1'000'000});
  for (const bool first : {true, false}) {
    const Trace trace = run_checked(runtime, plan);
    CHECK(std::ranges::any_of(trace.operations, [](const Operation& one) {
            return one.name.starts_with("pages of ");
          }) == (first && has_huge_pages));
    CHECK(std::ranges::equal(out, series(size, 0, 2)));
  }
  ::munmap(mapped, 32_MiB);
}
