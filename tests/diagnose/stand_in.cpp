// Stands in for a traced program where there is no GPU. It hands the tracer's own parts the
// arguments that CUPTI would, so that all between those and the report can be tested. Its times are
// made up.
//
//     stand_in [exit|crash|sleep]

#include <cupti.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "capture/limits.hpp"
#include "capture/tracer/driver_calls.hpp"
#include "capture/tracer/sites.hpp"

using namespace sluice::tracer;

namespace {

struct Driver {
  /// As the runtime's function would be, this is a frame between the program's and the tracer's.
  [[gnu::noinline]] void call(const char* api, const char* function, const void* arguments) {
    const Decoder decoder = decoder_for(function).value();
    now += 1'000'000;
    Line line;
    line.begin(decoder.kind).number("id", ++id).number("site", finder.find(sites, api));
    line.number("thread", 0).number("device", 0).number("start", now).number("end", now + 5000);
    decoder.describe(line, {arguments, decoder.per_thread, nullptr, kernels});
    log.write_call(line);
    if (decoder.kind != "copy") return;
    line.begin("work").number("id", id).text("does", "upload").number("bytes", 4096);
    log.write(line.number("device", 0).number("start", now + 6000).number("end", now + 9000));
  }

  Log& log = *Log::create(std::getenv(sluice::capture::folder_variable));
  Sites sites{log};
  SiteFinder finder{};
  Kernels kernels{log};
  std::uint64_t id = 0;
  std::uint64_t now = 0;
};

}  // namespace

int main(int argc, char** argv) {
  Driver driver;
  driver.log.write(Line().begin("process").number("pid", 1).text("program", "stand_in"));
  std::puts("the program's own output");
  std::fflush(stdout);

  CUdeviceptr device = 0x7f00'0000'0000;
  const cuMemAlloc_v2_params allocation{&device, 1 << 20};
  driver.call("cudaMalloc", "cuMemAlloc_v2", &allocation);
  CUstream stream = reinterpret_cast<CUstream>(&driver);
  const cuStreamCreate_params creation{&stream, CU_STREAM_NON_BLOCKING};
  driver.call("cudaStreamCreateWithFlags", "cuStreamCreate", &creation);

  // Only the last row of the second copy meets the first.
  const cuMemcpyHtoDAsync_v2_params whole{device + 3 * 8192, &driver, 4096, nullptr};
  CUDA_MEMCPY2D shape{};  // NOLINT(bugprone-invalid-enum-default-initialization): set below.
  shape.srcMemoryType = CU_MEMORYTYPE_HOST;
  shape.srcHost = &driver;
  shape.srcPitch = shape.WidthInBytes = 1024;
  shape.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  shape.dstDevice = device;
  shape.dstXInBytes = 16;
  shape.dstPitch = 8192;
  shape.Height = 4;
  const cuMemcpy2DAsync_v2_params rows{&shape, stream};
  // One name for both, so that only the stack tells the two sites apart.
  const char* const api = "cudaMemcpyAsync_ptsz";
  for (int round = 0; round < 3; ++round) {
    driver.call(api, "cuMemcpyHtoDAsync_v2_ptsz", &whole);  // first
    driver.call(api, "cuMemcpy2DAsync_v2", &rows);          // second
  }

  const std::string_view ending = argc > 1 ? argv[1] : "";
  if (ending == "exit") ::_exit(3);
  if (ending == "crash") std::raise(SIGKILL);
  if (ending == "sleep") {
    std::fclose(std::fopen("sleeping", "w"));
    ::sleep(60);
  }
}
