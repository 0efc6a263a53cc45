// behaviours NAME: programs with a planted race, correct programs that must raise no alarm, and
// programs that end badly. The two lines of a race end in a comment with the program's name.

#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <string>
#include <thread>

#include "common.cuh"

__constant__ float weights[16];

__global__ void add_one(float* data, std::size_t offset) {
  data[offset + blockIdx.x * std::size_t{blockDim.x} + threadIdx.x] += 1 + weights[0];
}

namespace {

constexpr std::size_t chunks = 4;
constexpr std::size_t count = 1 << 20;
constexpr std::size_t bytes = count * sizeof(float);
constexpr unsigned blocks = blocks_for(count);
constexpr auto up = cudaMemcpyHostToDevice;
constexpr auto down = cudaMemcpyDeviceToHost;

struct Arrays {
  void process(std::size_t chunk, cudaStream_t stream) const {
    const std::size_t first = chunk * count;
    cudaMemcpyAsync(in + first, host + first, bytes, up, stream);
    polish<<<blocks, block, 0, stream>>>(in + first, out + first, count);
    cudaMemcpyAsync(host + first, out + first, bytes, down, stream);
  }
  void process_all() const {
    for (std::size_t i = 0; i < chunks; ++i) process(i, streams[i % 3]);
    check(cudaDeviceSynchronize());
  }

  float* host = pinned(chunks * count);
  float* in = on_device(chunks * count);
  float* out = on_device(chunks * count);
  std::vector<cudaStream_t> streams = make_streams(3, cudaStreamNonBlocking);
};

// clang-format off
void reused_buffer() {
  const Arrays a;
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaStream_t stream = a.streams[i % 2];
    cudaMemcpyAsync(a.in, a.host + i * count, bytes, up, stream);  // reused_buffer
    polish<<<blocks, block, 0, stream>>>(a.in, a.out + i * count, count);
  }
}

void missing_event() {
  const Arrays a;
  for (std::size_t first = 0; first < chunks * count; first += count) {
    cudaMemcpyAsync(a.in + first, a.host + first, bytes, up, a.streams[0]);
    polish<<<blocks, block, 0, a.streams[0]>>>(a.in + first, a.out + first, count);  // missing_event
    cudaMemcpyAsync(a.host + first, a.out + first, bytes, down, a.streams[1]);  // missing_event
  }
}
// clang-format on

/// Each launch gets the whole array and an offset: first on a stream for each chunk, and then on a
/// stream for each engine.
void base_and_offset() {
  const Arrays a;
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaMemcpyAsync(a.in + i * count, a.host + i * count, bytes, up, a.streams[i % 3]);
    add_one<<<blocks, block, 0, a.streams[i % 3]>>>(a.in, i * count);
    cudaMemcpyAsync(a.host + i * count, a.in + i * count, bytes, down, a.streams[i % 3]);
  }
  cudaDeviceSynchronize();
  cudaEvent_t event = make_event();
  for (std::size_t first = 0; first < chunks * count; first += count) {
    cudaMemcpyAsync(a.out + first, a.host + first, bytes, up, a.streams[0]);
    cudaEventRecord(event, a.streams[0]);
    cudaStreamWaitEvent(a.streams[1], event);
    add_one<<<blocks, block, 0, a.streams[1]>>>(a.out, first);
    cudaEventRecord(event, a.streams[1]);
    cudaStreamWaitEvent(a.streams[2], event);
    cudaMemcpyAsync(a.host + first, a.out + first, bytes, down, a.streams[2]);
  }
}

/// Each thread waits for its own default stream, and then the main thread reads what they wrote.
void threads() {
  const Arrays a;
  {
    std::vector<std::jthread> all;
    all.reserve(chunks);
    for (std::size_t i = 0; i < chunks; ++i) {
      all.emplace_back([&a, i] {
        for (int round = 0; round < 4; ++round) {
          a.process(i, cudaStreamPerThread);
          cudaStreamSynchronize(cudaStreamPerThread);
        }
      });
    }
  }
  cudaMemcpyAsync(a.host, a.out, chunks * bytes, down, a.streams[0]);
}

/// One buffer passes from stream to stream, and only queries order them.
void polling() {
  const Arrays a;
  for (std::size_t i = 0; i < chunks; ++i) {
    a.process(0, a.streams[i % 2]);
    while (cudaStreamQuery(a.streams[i % 2]) == cudaErrorNotReady) {
    }
  }
}

void every_form() {
  const Arrays a;
  cudaStream_t stream = a.streams[0];
  constexpr std::size_t row_values = 1024;
  constexpr std::size_t row = row_values * sizeof(float);
  nvtxRangePushA("copies");
  // The left and the right halves of the same rows do not meet.
  cudaMemcpy2DAsync(a.in, 2 * row, a.host, row, row, 256, up, stream);
  cudaMemcpy2DAsync(a.in + row_values, 2 * row, a.host, row, row, 256, up, a.streams[1]);
  cudaStreamSynchronize(a.streams[1]);
  cudaMemcpyToSymbolAsync(weights, a.host, sizeof weights, 0, up, stream);
  cudaMemsetAsync(a.out, 0, bytes, stream);
  cudaMemcpyPeerAsync(a.out + count, 0, a.in, 0, bytes, stream);
#if CUDART_VERSION >= 13000
  void* const to[] = {a.in, a.in + count};
  const void* const from[] = {a.host, a.host + 2 * count};
  const std::size_t sizes[] = {bytes, bytes};
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  std::size_t first = 0;
  check(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream));
#endif
  cudaStreamSynchronize(stream);
  std::vector<float> ordinary(count);
  cudaMemcpy(a.in, ordinary.data(), 1024, up);
  cudaMemcpy(a.in, ordinary.data(), bytes / 4, up);
  cudaMemcpy(ordinary.data(), a.in, bytes, down);
  nvtxRangePop();

  nvtxRangePushA("pool");
  for (std::size_t i = 0; i < chunks; ++i) {
    float* scratch = nullptr;
    cudaMallocAsync(&scratch, bytes, a.streams[i % 2]);
    cudaMemcpyAsync(scratch, a.host, bytes, up, a.streams[i % 2]);
    cudaFreeAsync(scratch, a.streams[i % 2]);
    compute_for(0.5);
  }
  cudaLaunchHostFunc(stream, [](void*) { compute_for(1); }, nullptr);
  cudaMemsetAsync(a.out, 0, bytes, stream);
  cudaDeviceSynchronize();
  nvtxRangePop();

  nvtxRangePushA("graph");
  cudaEvent_t event = make_event();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(a.streams[1], event);
  a.process(0, stream);
  a.process(1, a.streams[1]);
  cudaEventRecord(event, a.streams[1]);
  cudaStreamWaitEvent(stream, event);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&runnable, graph));
  for (int round = 0; round < 3; ++round) cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  nvtxRangePop();
}

/// The two loops are phases, though the host waits in each round.
void two_loops() {
  const Arrays a;
  for (std::size_t i = 0; i < 2 * chunks; ++i) {
    a.process(i % chunks, a.streams[0]);
    cudaStreamSynchronize(a.streams[0]);
    compute_for(2);
  }
  compute_for(10);
  a.process_all();
}

void children() {
  for (int child = 0; child < 2; ++child) {
    if (::fork() != 0) continue;
    const Arrays a;
    for (int round = 0; round <= child; ++round) a.process_all();
    std::exit(0);
  }
  while (::wait(nullptr) > 0) {
  }
}

void crash() {
  Arrays().process_all();
  std::raise(SIGSEGV);
}

void quick_exit() {
  const Arrays a;
  a.process_all();
  compute_for(100);
  a.process_all();
  ::_exit(0);
}

void reset() {
  Arrays().process_all();
  check(cudaDeviceReset());
  Arrays().process_all();
}

void trap() {
  const Arrays a;
  a.process_all();
  add_one<<<blocks, block>>>(nullptr, 0);
}

/// Makes more calls than a capture holds, and prints the microseconds that one took.
void many_calls() {
  const Arrays a;
  a.process_all();
  cudaEvent_t event = make_event();
  constexpr int rounds = 50'000;
  const double start = now_ms();
  for (int round = 0; round < rounds; ++round) {
    cudaMemcpyAsync(a.in, a.host, 256, up, a.streams[0]);
    cudaEventRecord(event, a.streams[0]);
  }
  std::printf("%.3f\n", (now_ms() - start) * 1000 / (2 * rounds));
  for (int round = 0; round < 4 * rounds; ++round) cudaEventRecord(event, a.streams[0]);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> programs{{"reused_buffer", reused_buffer},
                                                   {"missing_event", missing_event},
                                                   {"base_and_offset", base_and_offset},
                                                   {"threads", threads},
                                                   {"polling", polling},
                                                   {"every_form", every_form},
                                                   {"two_loops", two_loops},
                                                   {"children", children},
                                                   {"crash", crash},
                                                   {"quick_exit", quick_exit},
                                                   {"reset", reset},
                                                   {"trap", trap},
                                                   {"many_calls", many_calls}};
  if (argc != 2 || !programs.contains(argv[1])) {
    std::fprintf(stderr, "usage: behaviours NAME\n");
    return 2;
  }
  programs.at(argv[1])();
  if (argv[1] != std::string("children")) check(cudaDeviceSynchronize());
}
