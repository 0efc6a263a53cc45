// A trap costs the process its GPU, so this test runs only by name, in a process of its own.

#include <sluice/graph/files.hpp>

#include "core/pipeline/common.hpp"

namespace sluice::test {
namespace {

struct TrapAt {
  int value;

  SLUICE_FN int operator()(int x) const {
#ifdef __CUDA_ARCH__
    if (x == value) __trap();
#endif
    return x;
  }
};

}  // namespace

TEST_CASE("a kernel that traps loses the device, and no file" * doctest::test_suite("gpu") *
          doctest::skip()) {
  const TempFolder folder;
  write_text(folder / "out", "old");
  const Ints in = series(1'000'000);
  Pipeline job;
  job.output(job.map("trap", TrapAt{500'000}, job.input(in)), write_file(folder / "out"));
  const Device device = [&] {
    Runtime runtime = make_runtime();
    Plan plan = runtime.prepare(job, {.chunk = 100'000});
    check_error<DeviceLost>([&] { plan.run(); }, {"the GPU is lost", "compute-sanitizer"});
    check_error<DeviceLost>([&] { plan.run(); }, {"the GPU is lost"});
    check_error<DeviceLost>([&] { check_runs_next_job(runtime); }, {"the GPU is lost"});
    return runtime.device();
  }();
  CHECK(device.memory_use(Memory::device).bytes == 0);
  CHECK(device.memory_use(Memory::pinned).bytes == 0);
  CHECK_THROWS_AS(make_runtime(), DeviceError);
  CHECK(read_text(folder / "out") == "old");
  CHECK(folder.size() == 1);
}

}  // namespace sluice::test
