// Lesson 1: where the time of a first CUDA program goes. See docs/lessons/01_baseline.md.

#include <algorithm>

#include <sluice/error.hpp>

#include "support/lesson.hpp"

using namespace course;
using Floats = sluice::Buffer<float>;

namespace {

#ifdef __CUDACC__
__global__ void add(float* c, const float* a, const float* b, std::size_t n) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];  // The last block may have threads to spare.
}

void print_occupancy() {
  int device = 0;
  int room = 0;
  if (cudaGetDevice(&device) != cudaSuccess ||
      cudaDeviceGetAttribute(&room, cudaDevAttrMaxThreadsPerMultiProcessor, device) != cudaSuccess)
    throw sluice::DeviceError("the GPU's attributes cannot be read");
  for (const int threads : {32, 256, 1024}) {
    int blocks = 0;
    if (cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, threads, 0) != cudaSuccess)
      throw sluice::DeviceError("the kernel's occupancy cannot be read");
    std::cout << "blocks of " << threads << " threads: " << blocks << " fit a multiprocessor, "
              << 100 * blocks * threads / room << "% occupancy\n";
  }
}
#endif

sluice::Kernel add_kernel(std::span<float> c, std::span<float> a, std::span<float> b,
                          [[maybe_unused]] unsigned threads = 256) {
  sluice::Kernel kernel{.name = "add",
                        .accesses = {sluice::reads(a), sluice::reads(b), sluice::writes(c)}};
  kernel.on_cpu = [=] { std::ranges::transform(a, b, c.begin(), std::plus{}); };
#ifdef __CUDACC__
  kernel.on_gpu = [=](cudaStream_t stream) {
    add<<<sluice::blocks(c.size(), threads), threads, 0, stream>>>(c.data(), a.data(), b.data(),
                                                                   c.size());
  };
#endif
  return kernel;
}

bool is_refused(const std::function<void()>& mistake) {
  try {
    mistake();
    return false;
  } catch (const sluice::DeviceError& error) {
    std::cout << "caught: " << error.what() << '\n';
    return true;
  }
}

}  // namespace

void teach(Lesson& lesson) {
  constexpr std::size_t n = 1 << 24;
  const sluice::Device& device = lesson.device;
  std::vector<float> a(n, 1), b(n, 2), c(n);
  const Floats d_a(device, n), d_b(device, n), d_c(device, n);
  const sluice::Stream stream(device);

  const Run run = lesson.time("c = a + b, 64 MiB each", [&] {
    stream.copy(d_a, a);
    stream.copy(d_b, b);
    stream.launch(add_kernel(d_c, d_a, d_b));
    stream.copy(c, d_c);
    stream.synchronize();
  });
  lesson.show({run}, sluice::By::engine);
  lesson.claim("the kernel's share of the run, in percent",
               100 * run.nth(Kind::kernel).time.length() / run.ms, {.most = 10});
  lesson.claim("every sum is right", std::ranges::all_of(c, [](float sum) { return sum == 3; }));

  lesson.claim("asking for too much memory is an error",
               is_refused([&] { const Floats too_much(device, std::uint64_t{1} << 40); }));
#ifdef __CUDACC__
  if (lesson.on_gpu()) {
    lesson.claim("a block of 2048 threads is an error",
                 is_refused([&] { stream.launch(add_kernel(d_c, d_a, d_b, 2048)); }));
    print_occupancy();
  }
#endif
  std::cout << '\n';
}
