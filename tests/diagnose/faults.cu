// faults NAME slow|cured: a job with one planted fault, or with its cure. It prints its
// milliseconds. The line that `sluice diagnose` must name ends in a comment with the fault's name.

#include <algorithm>
#include <map>
#include <string>

#include "common.cuh"

namespace {

constexpr std::size_t chunks = 32;
constexpr std::size_t count = 2 << 20;
constexpr std::size_t bytes = count * sizeof(float);
constexpr unsigned blocks = blocks_for(count);
constexpr auto up = cudaMemcpyHostToDevice;
constexpr auto down = cudaMemcpyDeviceToHost;

/// Allocates first, and then times all the work.
struct Job {
  explicit Job(bool is_pinned = true, std::size_t stream_count = 4)
      : ordinary(is_pinned ? 0 : chunks * count),
        data(is_pinned ? pinned(chunks * count) : ordinary.data()),
        streams(make_streams(stream_count)) {
    std::fill_n(data, chunks * count, 1.0F);
    // This loads the kernel.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, polish));
    start = now_ms();
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  ~Job() {
    check(cudaDeviceSynchronize());
    std::printf("%.4f\n", now_ms() - start);
  }

  float* host(std::size_t chunk) const { return data + chunk * count; }
  float* device(std::size_t chunk) const { return buffer + chunk * count; }
  cudaStream_t stream(std::size_t chunk) const { return streams[chunk % streams.size()]; }

  std::vector<float> ordinary;
  float* data;
  float* buffer = on_device(chunks * count);
  std::vector<cudaStream_t> streams;
  double start = 0;
};

// clang-format off
void pageable(bool cured) {
  const Job job(cured);
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaMemcpyAsync(job.device(i), job.host(i), bytes, up, job.stream(i));  // pageable
    polish<<<blocks, block, 0, job.stream(i)>>>(job.device(i), job.device(i), count);
    cudaMemcpyAsync(job.host(i), job.device(i), bytes, down, job.stream(i));  // pageable
  }
}

void default_stream(bool cured) {
  const Job job;
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaMemcpyAsync(job.device(i), job.host(i), bytes, up, job.stream(i));
    cudaStream_t stream = cured ? job.stream(i) : nullptr;
    polish<<<blocks, block, 0, stream>>>(job.device(i), job.device(i), count);  // default_stream
    cudaMemcpyAsync(job.host(i), job.device(i), bytes, down, job.stream(i));
  }
}

void wait_in_loop(bool cured) {
  const Job job;
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaMemcpyAsync(job.device(i), job.host(i), bytes, up, job.stream(i));
    polish<<<blocks, block, 0, job.stream(i)>>>(job.device(i), job.device(i), count);
    cudaMemcpyAsync(job.host(i), job.device(i), bytes, down, job.stream(i));
    if (!cured) cudaStreamSynchronize(job.stream(i));  // wait_in_loop
  }
}

void allocation_in_loop(bool cured) {
  const Job job;
  for (std::size_t i = 0; i < chunks; ++i) {
    float* scratch = job.device(i);
    if (!cured) cudaMalloc(&scratch, bytes);  // allocation_in_loop
    cudaMemcpyAsync(scratch, job.host(i), bytes, up, job.stream(i));
    polish<<<blocks, block, 0, job.stream(i)>>>(scratch, scratch, count);
    cudaMemcpyAsync(job.host(i), scratch, bytes, down, job.stream(i));
    if (!cured) cudaFree(scratch);  // allocation_in_loop
  }
}

void small_copies(bool cured) {
  const Job job(true, 1);
  const std::size_t total = 8 * count;
  const std::size_t piece = cured ? count : 8192;
  for (std::size_t i = 0; i < total; i += piece)
    cudaMemcpyAsync(job.device(0) + i, job.host(0) + i, piece * sizeof(float), up, job.stream(0));  // small_copies
  polish<<<blocks_for(total), block, 0, job.stream(0)>>>(job.device(0), job.device(0), total, 20);
}

void one_stream(bool cured) {
  const Job job(true, cured ? 4 : 1);
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaMemcpyAsync(job.device(i), job.host(i), bytes, up, job.stream(i));  // one_stream
    polish<<<blocks, block, 0, job.stream(i)>>>(job.device(i), job.device(i), count);
    cudaMemcpyAsync(job.host(i), job.device(i), bytes, down, job.stream(i));
  }
}

/// One stream makes all copies, so a download that waits for its kernel holds up the next upload.
void issue_order(bool cured) {
  const Job job(true, 3);
  cudaStream_t uploads = job.stream(0);
  cudaStream_t kernels = job.stream(1);
  cudaStream_t downloads = cured ? job.stream(2) : uploads;
  cudaEvent_t event = make_event();
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaMemcpyAsync(job.device(i), job.host(i), bytes, up, uploads);  // issue_order
    cudaEventRecord(event, uploads);
    cudaStreamWaitEvent(kernels, event);
    polish<<<blocks, block, 0, kernels>>>(job.device(i), job.device(i), count);
    cudaEventRecord(event, kernels);
    cudaStreamWaitEvent(downloads, event);
    cudaMemcpyAsync(job.host(i), job.device(i), bytes, down, downloads);
  }
}

/// Each of 32 streams has two small kernels, and the device has 8 hardware queues for them.
void shared_queue(bool cured) {
  const Job job(true, chunks);
  const std::size_t group = cured ? chunks : 1;
  for (std::size_t first = 0; first < chunks; first += group) {
    for (int kernel = 0; kernel < 2; ++kernel) {
      for (std::size_t i = first; i < first + group; ++i)
        polish<<<1, block, 0, job.stream(i)>>>(job.device(i), job.device(i), block, 1'000'000);  // shared_queue
    }
  }
}

/// The host uses each result. In the cure it does so while the device works on the next chunk.
void host_computes(bool cured) {
  const Job job;
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaMemcpyAsync(job.device(i), job.host(i), bytes, up, job.stream(i));  // host_computes
    polish<<<blocks, block, 0, job.stream(i)>>>(job.device(i), job.device(i), count);
    cudaMemcpyAsync(job.host(i), job.device(i), bytes, down, job.stream(i));
    if (cured && i > 0) compute_for(0.4);
    cudaStreamSynchronize(job.stream(i));
    if (!cured || i + 1 == chunks) compute_for(0.4);
  }
}

/// Kernels that could run side by side, each with an empty one on the default stream after it.
void small_kernels(bool cured) {
  const Job job(true, 8);
  for (std::size_t i = 0; i < 8; ++i) {
    polish<<<1, block, 0, job.stream(i)>>>(job.device(i), job.device(i), block, 1'000'000);
    polish<<<1, 1, 0, cured ? job.stream(i) : nullptr>>>(nullptr, nullptr, 0);  // small_kernels
  }
}
// clang-format on

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(bool)> jobs{
      {"pageable", pageable},           {"default_stream", default_stream},
      {"wait_in_loop", wait_in_loop},   {"allocation_in_loop", allocation_in_loop},
      {"small_copies", small_copies},   {"one_stream", one_stream},
      {"issue_order", issue_order},     {"shared_queue", shared_queue},
      {"host_computes", host_computes}, {"small_kernels", small_kernels}};
  if (argc != 3 || !jobs.contains(argv[1])) {
    std::fprintf(stderr, "usage: faults NAME slow|cured\n");
    return 2;
  }
  jobs.at(argv[1])(argv[2] == std::string("cured"));
}
