// Exercise 14. Grade it with: ./dev grade 14
//
// You have inherited this program. It computes out[i] = work(in[i]) + in2[i], its result is right,
// and its author believed that it overlaps. Make it 1.6 times as fast as one step after another.
//
// This time the grader does not say why it is slow. Ask `sluice diagnose`: of the program itself if
// you have a GPU, and otherwise of examples/lessons/captures/exercise_14.capture. The first fault
// that you mend will bring another to light.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

namespace {

class DeviceArray {
 public:
  explicit DeviceArray(std::size_t items) { CHECK(cudaMalloc(&data_, items * sizeof(Value))); }
  ~DeviceArray() { CHECK(cudaFree(data_)); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;

  Value* data() const { return data_; }

 private:
  Value* data_ = nullptr;
};

class Queue {
 public:
  Queue() {
    CHECK(cudaStreamCreate(&stream_));
    CHECK(cudaEventCreateWithFlags(&mark_, cudaEventDisableTiming));
  }
  ~Queue() {
    CHECK(cudaEventDestroy(mark_));
    CHECK(cudaStreamDestroy(stream_));
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  cudaStream_t stream() const { return stream_; }

  void copy(Value* to, const Value* from, std::size_t items) const {
    CHECK(cudaMemcpyAsync(to, from, items * sizeof(Value), cudaMemcpyDefault, stream_));
  }

  /// Later work in this queue comes after the work so far in `other`.
  void follow(const Queue& other) const {
    CHECK(cudaEventRecord(other.mark_));
    CHECK(cudaStreamWaitEvent(stream_, other.mark_));
  }

 private:
  cudaStream_t stream_ = nullptr;
  cudaEvent_t mark_ = nullptr;
};

class Worker {
 public:
  explicit Worker(std::size_t most_items) : values_(most_items) {}

  void process(const Job& job, std::size_t first, std::size_t n) const {
    main_.copy(values_.data(), job.in + first, n);
    work(values_.data(), values_.data(), n, main_.stream());
    add_offsets(job.in2 + first, n);
    main_.copy(job.out + first, values_.data(), n);
  }

 private:
  void add_offsets(const Value* offsets, std::size_t n) const {
    const DeviceArray on_device(n);
    side_.copy(on_device.data(), offsets, n);
    main_.follow(side_);
    add(values_.data(), values_.data(), on_device.data(), n, main_.stream());
  }

  Queue main_;
  Queue side_;
  DeviceArray values_;
};

}  // namespace

void solve(Job& job) {
  constexpr std::size_t chunks = 12;
  const std::size_t most_items = job.n / chunks + 1;
  const Worker workers[]{Worker(most_items), Worker(most_items), Worker(most_items)};
  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks;
    workers[i % 3].process(job, first, job.n * (i + 1) / chunks - first);
  }
  CHECK(cudaDeviceSynchronize());
}
