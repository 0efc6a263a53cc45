// The times that a recording measures, where operations are queued behind each other.

#include <map>
#include <utility>

#include <sluice/device/buffer.hpp>

#include "core/pipeline/common.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

using Kind = Operation::Kind;

/// Takes milliseconds for a chunk, so that the host issues the next chunks meanwhile.
struct Slow {
  std::uint32_t steps = 50'000, factor = 1664525;

  SLUICE_FN std::uint32_t operator()(std::uint32_t x) const {
    for (std::uint32_t step = 0; step < steps; ++step) x = factor * x + step;
    return x;
  }
};

}  // namespace

TEST_CASE("queued work is timed in its true order, with a stream more only for downloads" *
          doctest::test_suite("gpu")) {
  constexpr std::uint64_t chunk = 4_MiB / sizeof(std::uint32_t);
  constexpr std::uint64_t chunks = 12;
  // Two events that follow each other can be a tick of the clock apart, either way.
  constexpr double tick_ms = 0.002;
  int new_streams = 0;
  Runtime runtime(open_wrapped({.backend = Backend::cuda},
                               [&](const Call& call) {
                                 new_streams += call.name == "create stream" ? 1 : 0;
                                 return true;
                               }),
                  {});
  const Buffer<std::uint32_t> in(runtime.device(), chunks * chunk, {Memory::pinned});
  const Buffer<std::uint32_t> out(runtime.device(), in.size(), {Memory::pinned});
  Pipeline job;
  job.output(job.map("slow", Slow{}, job.map("slow too", Slow{}, job.input(in))), out);

  for (const Layout layout : {Layout::engines, Layout::depth_first}) {
    CAPTURE(to_string(layout));
    const Schedule schedule{.chunk = chunk, .depth = 4, .layout = layout, .ramp = false};
    runtime.run(job, schedule);
    new_streams = 0;
    runtime.run(job, schedule);
    const int unrecorded = std::exchange(new_streams, 0);
    const Trace trace = run_checked(runtime, runtime.prepare(job, schedule));
    CHECK(new_streams - unrecorded == (layout == Layout::engines ? 1 : 0));

    std::map<std::uint32_t, double> lane_ends;
    std::map<std::uint64_t, double> chunk_ends;
    std::uint64_t timed = 0;
    for (const Operation& operation : trace.operations) {
      const Kind kind = operation.kind;
      if (kind != Kind::upload && kind != Kind::kernel && kind != Kind::download) continue;
      CAPTURE(operation.name);
      CHECK(operation.time.length() > tick_ms);
      for (double* const end : {&lane_ends[operation.lane], &chunk_ends[operation.chunk.value()]})
        CHECK(operation.time.start >= std::exchange(*end, operation.time.end) - tick_ms);
      ++timed;
    }
    CHECK(timed == 4 * chunks);
  }
}
