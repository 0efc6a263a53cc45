// Where channels lie: in buffers that they share, or in the user's device memory.

#include <sluice/sluice.hpp>

#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct PlusOne {
  SLUICE_FN int operator()(int x) const { return x + 1; }
};

struct PlusOneAt {
  const int* in;
  int* out;

  SLUICE_FN void operator()(std::uint64_t i) const { out[i] = in[i] + 1; }
};

TEST_CASE("a chain of 20 maps takes three buffers for each slot") {
  Runtime runtime = make_runtime(2);
  const Ints in = series(10'240);
  Ints out(in.size());
  const auto bytes_for = [&](int maps) {
    Pipeline job;
    Channel<int> values = job.input(in);
    for (int i = 0; i < maps; ++i) values = job.map("plus one", PlusOne{}, values);
    job.output(values, out);
    const Plan plan = runtime.prepare(job, {.chunk = 1024, .depth = 3, .layout = Layout::engines});
    run_checked(runtime, plan);
    CHECK(out == series(in.size(), maps));
    return plan.summary().device_bytes;
  };
  CHECK(bytes_for(1) == 3 * 2 * 4_KiB);
  CHECK(bytes_for(20) == 3 * 3 * 4_KiB);
}

/// A stage of the user's own, from device memory to device memory.
struct OnDevice {
  OnDevice() {
    const Stream stream(runtime.device());
    const Ints values = series(size);
    stream.copy(in, values);
    stream.synchronize();
  }

  /// Returns how many copies it made. The stage works on whole granules.
  std::ptrdiff_t run(std::uint64_t first, std::uint64_t count, const Schedule& schedule,
                     std::uint64_t granule = 1) {
    const auto launch = [granule](Chunk& chunk, Rows<const int> from, Rows<int> to) {
      CHECK(reinterpret_cast<std::uintptr_t>(from.data()) % 256 == 0);
      CHECK(reinterpret_cast<std::uintptr_t>(to.data()) % 256 == 0);
      const Kernel kernel =
          each("plus one", round_up(to.size(), granule), PlusOneAt{from.data(), to.data()});
      chunk.stream() != nullptr ? kernel.on_gpu(chunk.stream()) : kernel.on_cpu();
    };
    const Stream stream(runtime.device());
    Ints expected(size, -1);
    stream.copy(out, expected);
    stream.synchronize();

    Pipeline job;
    const auto result = job.channel<int>();
    job.stage("plus one", reads(job.input(in.span(first, count))), writes(result), launch)
        .on_cpu(launch)
        .granule(granule);
    job.output(result, out.span(first, count));
    const Plan plan = runtime.prepare(job, schedule);
    device_bytes = plan.summary().device_bytes;
    const Trace trace = run_checked(runtime, plan);

    Ints got(size);
    stream.copy(got, out);
    stream.synchronize();
    std::ranges::copy(series(count, static_cast<int>(first) + 1),
                      expected.begin() + static_cast<std::ptrdiff_t>(first));
    CHECK(got == expected);
    return std::ranges::count(trace.operations, Operation::Kind::device_copy, &Operation::kind);
  }

  static constexpr std::uint64_t size = 1024;
  Runtime runtime = make_runtime(2);
  Buffer<int> in{runtime.device(), size};
  Buffer<int> out{runtime.device(), size};
  std::uint64_t device_bytes = 0;
};

}  // namespace

TEST_CASE_FIXTURE(OnDevice,
                  "a stage of your own uses device memory where it lies, if that is aligned") {
  for (const Schedule& schedule : {Schedule{}, Schedule{.chunk = 128}}) {
    CHECK(run(0, size, schedule) == 0);
    CHECK(device_bytes == 0);
  }
  // Every other chunk begins on 256 bytes.
  CHECK(run(0, 8 * 96, {.chunk = 96}) == 2 * 4);
  CHECK(run(1, 256, {.chunk = 128}) == 2 * 2);
}

TEST_CASE_FIXTURE(OnDevice, "a stage may still work on all of a granule in which the job ends") {
  CHECK(run(0, 300, {.chunk = 128}, 64) == 2);
}
