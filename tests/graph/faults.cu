// Every call to the backend fails in turn.

#include <atomic>
#include <numeric>

#include <sluice/device/buffer.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;

namespace {

struct Smooth {
  SLUICE_FN void operator()(Position at, Rows<const int> in, Rows<int> out) const {
    out[at.item] = in[at.item - 1] + in[at.item + 1];
  }
};

struct Negate {
  int* values;

  SLUICE_FN void operator()(std::uint64_t i) const { values[i] = -values[i]; }
};

/// Staging, a halo, a total and a sink.
bool run_pipeline(Runtime& runtime) {
  std::vector<int> in(100);
  std::iota(in.begin(), in.end(), 0);
  std::vector<int> out(100);
  long total = 0;
  long seen = 0;
  Pipeline job;
  const auto smooth = job.channel<int>();
  job.for_each("smooth", reads(job.input(in), {.before = 1, .after = 1}), writes(smooth), Smooth{});
  job.output(smooth, out);
  job.output(job.reduce("total", 0L, std::plus<long>{}, smooth), total);
  job.sink("count", reads(job.indices(100)),
           [&](Chunk& chunk, auto) { seen += static_cast<long>(chunk.items()); });
  runtime.run(job, {.chunk = 30, .depth = 2});
  return total == 9900 && seen == 100 && out[50] == 100;
}

bool run_graph(Runtime& runtime) {
  std::vector<int> values(100, 7);
  const Buffer<int> there(runtime.device(), 100);
  TaskGraph graph;
  graph.copy(there, values);
  graph.kernel(each("negate", 100, Negate{there.data()}, {writes(there)}));
  graph.copy(values, there);
  runtime.prepare(graph).start().wait();
  return values == std::vector<int>(100, -7);
}

}  // namespace

TEST_CASE("each failed call gives its error, leaks nothing, and leaves the runtime working") {
  for (const auto job : {run_pipeline, run_graph}) {
    for (const std::string_view kind : {"allocate", "create stream", "create event", "copy",
                                        "launch", "record", "wait", "done", "synchronize"}) {
      int failing = 0;
      for (bool reached = true; reached; ++failing) {
        INFO("call ", failing, " of ", kind);
        std::atomic<int> calls = 0;
        const auto devices =
            test::open_wrapped({.backend = test::backend()}, [&](const test::Call& call) {
              if (call.name == kind && calls++ == failing) throw DeviceError("planted");
              return true;
            });
        {
          Runtime runtime(devices, 2);
          try {
            CHECK(job(runtime));
            reached = false;
            CHECK(calls <= failing);
          } catch (const DeviceError& error) {
            CHECK(std::string_view(error.what()).ends_with("planted"));
            CHECK(job(runtime));
          }
        }
        CHECK(devices[0].use(Memory::device).bytes == 0);
        CHECK(devices[0].use(Memory::pinned).bytes == 0);
        // A GPU is polled for as long as it takes, so there is no last such call.
        if (kind == "done" && failing == 20) break;
      }
      CHECK(failing > 1);
    }
  }
}
