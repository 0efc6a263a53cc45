// A table of calls, the wrong ones too, with the status that each must give. It is built twice:
// against the stand-in, and against CUDA. So where both pass, the two agree.
//
// It leaves out what CUDA does not define, such as the use of a handle that was destroyed.

#include <cuda_runtime.h>

#include <cstring>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "kit.hpp"

namespace {

int rows = 0;
int failures = 0;

void expect_true(bool held, const std::string& what, int line) {
  ++rows;
  if (held) return;
  ++failures;
  std::printf("statuses.cpp:%d: %s\n", line, what.c_str());
}

void expect_status(cudaError_t given, cudaError_t wanted, const std::string& call, int line) {
  expect_true(given == wanted,
              call + " gave " + cudaGetErrorName(given) + ", not " + cudaGetErrorName(wanted),
              line);
}

#define GIVES(call, wanted) expect_status(call, wanted, #call, __LINE__)
#define OK(call) GIVES(call, cudaSuccess)
#define HOLDS(condition) expect_true(condition, #condition " is false", __LINE__)

using kit::Value;

constexpr std::size_t n = 1024;
constexpr std::size_t bytes = n * sizeof(Value);
constexpr auto up = cudaMemcpyHostToDevice;
constexpr auto down = cudaMemcpyDeviceToHost;

Value *device, *pinned;
cudaStream_t blocking, stream, other;
cudaEvent_t event, second_event;

void errors() {
  const auto is_called = [](cudaError_t error, int code, const char* name, const char* text) {
    expect_true(
        error == code && cudaGetErrorName(error) == std::string(name) &&
            cudaGetErrorString(error) == std::string(text),
        std::to_string(error) + " is " + cudaGetErrorName(error) + ": " + cudaGetErrorString(error),
        __LINE__);
  };
  is_called(cudaSuccess, 0, "cudaSuccess", "no error");
  is_called(cudaErrorInvalidValue, 1, "cudaErrorInvalidValue", "invalid argument");
  is_called(cudaErrorMemoryAllocation, 2, "cudaErrorMemoryAllocation", "out of memory");
  is_called(cudaErrorInvalidDevice, 101, "cudaErrorInvalidDevice", "invalid device ordinal");
  is_called(cudaErrorNotReady, 600, "cudaErrorNotReady", "device not ready");
  is_called(cudaErrorStreamCaptureUnsupported, 900, "cudaErrorStreamCaptureUnsupported",
            "operation not permitted when stream is capturing");

  GIVES(cudaSetDevice(-1), cudaErrorInvalidDevice);
  OK(cudaDeviceSynchronize());
  GIVES(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  std::thread([] { OK(cudaGetLastError()); }).join();
  GIVES(cudaGetLastError(), cudaErrorInvalidDevice);
  OK(cudaGetLastError());
}

void devices() {
  int count = 0, current = -1, engines = 0, least = 1, greatest = 1;
  OK(cudaGetDeviceCount(&count));
  GIVES(cudaGetDeviceCount(nullptr), cudaErrorInvalidValue);
  GIVES(cudaSetDevice(count), cudaErrorInvalidDevice);
  OK(cudaGetDevice(&current));
  HOLDS(current == 0);
  OK(cudaDeviceGetAttribute(&engines, cudaDevAttrAsyncEngineCount, 0));
  HOLDS(engines > 0);
  GIVES(cudaDeviceGetAttribute(&engines, cudaDevAttrAsyncEngineCount, count),
        cudaErrorInvalidDevice);
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  HOLDS(least == 0 && greatest < 0);
  OK(cudaDeviceGetStreamPriorityRange(nullptr, nullptr));

  // A priority that is out of range is moved into it.
  for (const auto& [asked, given] : {std::pair{-100, greatest}, std::pair{100, least}}) {
    cudaStream_t urgent = nullptr;
    int priority = 1;
    OK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, asked));
    OK(cudaStreamGetPriority(urgent, &priority));
    HOLDS(priority == given);
    OK(cudaStreamDestroy(urgent));
  }
}

void allocations() {
  void* data = device;
  std::vector<Value> ordinary(n);
  OK(cudaMalloc(&data, 0));
  HOLDS(data == nullptr);
  OK(cudaMallocHost(&data, 0));
  GIVES(cudaMalloc(static_cast<void**>(nullptr), bytes), cudaErrorInvalidValue);
  GIVES(cudaMalloc(&data, std::size_t{1} << 44), cudaErrorMemoryAllocation);
  GIVES(cudaHostAlloc(&data, bytes, 1024), cudaErrorInvalidValue);
  OK(cudaFree(nullptr));
  OK(cudaFreeHost(nullptr));
  GIVES(cudaFree(device + 1), cudaErrorInvalidValue);
  GIVES(cudaFree(pinned), cudaErrorInvalidValue);
  GIVES(cudaFree(ordinary.data()), cudaErrorInvalidValue);
  GIVES(cudaFreeHost(device), cudaErrorInvalidValue);
  GIVES(cudaFreeHost(ordinary.data()), cudaErrorInvalidValue);
  OK(cudaMalloc(&data, bytes));
  OK(cudaFree(data));
  GIVES(cudaFree(data), cudaErrorInvalidValue);

  OK(cudaHostRegister(ordinary.data(), bytes, cudaHostRegisterDefault));
  GIVES(cudaHostRegister(ordinary.data(), bytes, 0), cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostUnregister(ordinary.data()));
  GIVES(cudaHostUnregister(ordinary.data()), cudaErrorHostMemoryNotRegistered);
  GIVES(cudaHostRegister(ordinary.data(), 0, 0), cudaErrorInvalidValue);
  GIVES(cudaHostRegister(pinned, bytes, 0), cudaErrorInvalidValue);

  cudaMemPool_t pool = nullptr;
  unsigned long long threshold = ~0ULL;
  GIVES(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold),
        cudaErrorInvalidValue);
  GIVES(cudaDeviceGetDefaultMemPool(&pool, -1), cudaErrorInvalidDevice);
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  OK(cudaMallocAsync(&data, bytes, stream));
  OK(cudaMemsetAsync(data, 0, bytes, stream));
  OK(cudaFreeAsync(data, stream));
  OK(cudaFreeAsync(nullptr, stream));
  OK(cudaMallocAsync(&data, 0, stream));
  OK(cudaMallocAsync(&data, bytes, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaFree(data));
  OK(cudaMalloc(&data, bytes));
  OK(cudaFreeAsync(data, stream));
  GIVES(cudaFreeAsync(ordinary.data(), stream), cudaErrorInvalidValue);
  OK(cudaStreamSynchronize(stream));
}

void copies() {
  std::vector<Value> ordinary(2 * n, 7);
  OK(cudaMemcpy(device, ordinary.data(), bytes, up));
  OK(cudaMemcpy(pinned, device, bytes, cudaMemcpyDefault));
  HOLDS(pinned[n - 1] == 7);
  OK(cudaMemcpy(device, device + n / 2, bytes / 2, cudaMemcpyDeviceToDevice));
  OK(cudaMemcpy(ordinary.data(), pinned, bytes, cudaMemcpyHostToHost));
  OK(cudaMemcpy(nullptr, nullptr, 0, up));
  GIVES(cudaMemcpy(nullptr, pinned, bytes, up), cudaErrorInvalidValue);
  GIVES(cudaMemcpy(device, nullptr, bytes, up), cudaErrorInvalidValue);
  GIVES(cudaMemcpy(device, pinned, bytes, static_cast<cudaMemcpyKind>(7)),
        cudaErrorInvalidMemcpyDirection);
  // Past the end of an allocation.
  GIVES(cudaMemcpy(device, ordinary.data(), 2 * bytes, up), cudaErrorInvalidValue);
  GIVES(cudaMemcpyAsync(device + 1, pinned, bytes, up, stream), cudaErrorInvalidValue);
  GIVES(cudaMemcpyAsync(pinned + 1, device, bytes, down, stream), cudaErrorInvalidValue);
  // The wrong direction.
  GIVES(cudaMemcpy(ordinary.data(), device, bytes, up), cudaErrorInvalidValue);
  GIVES(cudaMemcpy(device, ordinary.data(), bytes, down), cudaErrorInvalidValue);
  GIVES(cudaMemcpy(device, ordinary.data(), bytes, cudaMemcpyDeviceToDevice),
        cudaErrorInvalidValue);
  OK(cudaMemcpy(device, pinned, bytes, cudaMemcpyDeviceToDevice));
  OK(cudaMemcpy(pinned, device, bytes, up));
  OK(cudaMemcpy(device, pinned, bytes, down));
  OK(cudaMemcpyAsync(pinned, device, bytes, up, stream));
  OK(cudaMemcpyAsync(device, pinned, bytes, down, stream));
  OK(cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToHost, stream));
  OK(cudaStreamSynchronize(stream));

  OK(cudaMemset(device, 1, bytes));
  OK(cudaMemcpyAsync(ordinary.data(), device, bytes, down, blocking));
  HOLDS(ordinary[0] == 0x01010101);
  OK(cudaMemset(pinned, 0, bytes));
  HOLDS(pinned[0] == 0);
  OK(cudaMemset(nullptr, 0, 0));
  GIVES(cudaMemset(ordinary.data(), 0, bytes), cudaErrorInvalidValue);
  GIVES(cudaMemsetAsync(device, 0, bytes + 1, stream), cudaErrorInvalidValue);
}

cudaError_t once_ready(const std::function<cudaError_t()>& query) {
  cudaError_t status = query();
  while (status == cudaErrorNotReady) status = query();
  return status;
}

void streams_and_events() {
  cudaStream_t made = nullptr;
  cudaEvent_t timed = nullptr, untimed = nullptr, unused = nullptr;
  float ms = -1;
  GIVES(cudaStreamCreate(nullptr), cudaErrorInvalidValue);
  GIVES(cudaStreamCreateWithFlags(&made, 8), cudaErrorInvalidValue);
  GIVES(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);
  GIVES(cudaStreamDestroy(cudaStreamPerThread), cudaErrorInvalidResourceHandle);
  OK(cudaStreamSynchronize(nullptr));
  OK(cudaStreamSynchronize(cudaStreamLegacy));
  OK(cudaStreamSynchronize(cudaStreamPerThread));
  OK(cudaStreamQuery(stream));

  GIVES(cudaEventCreate(nullptr), cudaErrorInvalidValue);
  GIVES(cudaEventCreateWithFlags(&timed, 64), cudaErrorInvalidValue);
  GIVES(cudaEventRecord(nullptr, stream), cudaErrorInvalidResourceHandle);
  GIVES(cudaEventSynchronize(nullptr), cudaErrorInvalidResourceHandle);
  GIVES(cudaEventQuery(nullptr), cudaErrorInvalidResourceHandle);
  GIVES(cudaEventDestroy(nullptr), cudaErrorInvalidResourceHandle);
  GIVES(cudaStreamWaitEvent(stream, nullptr), cudaErrorInvalidResourceHandle);
  GIVES(cudaStreamWaitEvent(stream, event, 8), cudaErrorInvalidValue);
  OK(cudaEventCreate(&timed));
  OK(cudaEventCreate(&unused));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming | cudaEventBlockingSync));
  OK(cudaEventQuery(unused));
  OK(cudaEventSynchronize(unused));
  OK(cudaStreamWaitEvent(stream, unused));
  OK(cudaEventRecord(timed, stream));
  OK(cudaEventRecord(untimed, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaEventElapsedTime(&ms, timed, timed));
  HOLDS(ms == 0);
  GIVES(cudaEventElapsedTime(&ms, timed, untimed), cudaErrorInvalidResourceHandle);
  GIVES(cudaEventElapsedTime(&ms, timed, unused), cudaErrorInvalidResourceHandle);
  GIVES(cudaEventElapsedTime(nullptr, timed, timed), cudaErrorInvalidValue);

  // Work goes on after its stream and its event are destroyed. Not being ready is no error.
  cudaGetLastError();
  OK(cudaStreamCreate(&made));
  kit::narrow_work(device, device, n, made);
  OK(cudaEventRecord(timed, made));
  OK(cudaEventRecord(untimed, made));
  OK(cudaEventDestroy(untimed));
  OK(cudaStreamDestroy(made));
  OK(once_ready([&] { return cudaEventQuery(timed); }));
  kit::narrow_work(device, device, n, stream);
  OK(once_ready([] { return cudaStreamQuery(stream); }));
  OK(cudaGetLastError());
}

void graphs() {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCaptureStatus status{};
  Value* scratch = nullptr;
  GIVES(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal),
        cudaErrorStreamCaptureUnsupported);
  GIVES(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);
  GIVES(cudaGraphInstantiate(&executable, nullptr), cudaErrorInvalidValue);
  GIVES(cudaGraphLaunch(nullptr, stream), cudaErrorInvalidValue);
  GIVES(cudaGraphDestroy(nullptr), cudaErrorInvalidValue);
  GIVES(cudaGraphExecDestroy(nullptr), cudaErrorInvalidValue);

  // A fork and a join, with memory of the graph's own. Capturing runs nothing.
  pinned[0] = 1;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, bytes, stream));
  OK(cudaMemcpyAsync(scratch, pinned, bytes, up, stream));
  OK(cudaEventRecord(event, stream));
  OK(cudaStreamWaitEvent(other, event));
  OK(cudaStreamIsCapturing(other, &status));
  HOLDS(status == cudaStreamCaptureStatusActive);
  kit::add(device, scratch, scratch, n, other);
  OK(cudaEventRecord(second_event, other));
  OK(cudaStreamWaitEvent(stream, second_event));
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaMemcpyAsync(pinned, device, bytes, down, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamIsCapturing(other, &status));
  HOLDS(status == cudaStreamCaptureStatusNone);
  OK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  OK(cudaDeviceSynchronize());
  HOLDS(pinned[0] == 1);
  // Launches of one graph take turns, even on two streams.
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, other));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaDeviceSynchronize());
  HOLDS(pinned[0] == 8);
}

/// Makes `calls` while `origin` is capturing, and returns the status of ending the capture.
cudaError_t ends_after(const std::function<void()>& calls, cudaStream_t origin = stream,
                       cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(origin, mode));
  calls();
  const cudaError_t status = cudaStreamEndCapture(origin, &graph);
  HOLDS((graph != nullptr) == (status == cudaSuccess));
  if (graph != nullptr) OK(cudaGraphDestroy(graph));
  return status;
}

#define SPOILS(call, wanted)                                                                 \
  expect_status(ends_after([&] { GIVES(call, wanted); }), cudaErrorStreamCaptureInvalidated, \
                "the end", __LINE__)
#define LEAVES(call, wanted) \
  expect_status(ends_after([&] { GIVES(call, wanted); }), cudaSuccess, "the end", __LINE__)

void captures() {
  constexpr auto unsupported = cudaErrorStreamCaptureUnsupported;
  constexpr auto invalidated = cudaErrorStreamCaptureInvalidated;
  void *data = nullptr, *spare = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStream_t made = nullptr;
  cudaEvent_t outside = nullptr;
  OK(cudaMalloc(&spare, bytes));
  OK(cudaEventCreate(&outside));
  OK(cudaEventRecord(outside, other));
  OK(cudaDeviceSynchronize());

  SPOILS(cudaMalloc(&data, bytes), unsupported);
  SPOILS(cudaMallocHost(&data, bytes), unsupported);
  SPOILS(cudaFree(spare), unsupported);
  SPOILS(cudaDeviceSynchronize(), unsupported);
  SPOILS(cudaStreamSynchronize(stream), unsupported);
  SPOILS(cudaStreamQuery(stream), unsupported);
  SPOILS(cudaStreamSynchronize(other), unsupported);
  SPOILS(cudaEventSynchronize(outside), unsupported);
  SPOILS(cudaEventQuery(outside), unsupported);
  SPOILS(cudaMallocAsync(&data, bytes, other), unsupported);
  SPOILS(cudaStreamWaitEvent(stream, outside), cudaErrorStreamCaptureIsolation);
  SPOILS((cudaEventRecord(event, stream), cudaEventSynchronize(event)), cudaErrorCapturedEvent);
  LEAVES(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaErrorIllegalState);
  LEAVES(cudaFreeAsync(spare, stream), cudaErrorInvalidValue);
  LEAVES(cudaMemsetAsync(device, 0, bytes, other), cudaSuccess);
  LEAVES(cudaMemsetAsync(device, 0, bytes), cudaSuccess);
  LEAVES(cudaMemcpy(device, pinned, bytes, up), cudaSuccess);
  LEAVES(cudaStreamCreate(&made), cudaSuccess);
  OK(cudaDeviceSynchronize());

  GIVES(ends_after([] { GIVES(cudaMemsetAsync(device, 0, bytes), cudaErrorStreamCaptureImplicit); },
                   blocking),
        invalidated);
  GIVES(ends_after(
            [] { GIVES(cudaMemcpy(device, pinned, bytes, up), cudaErrorStreamCaptureImplicit); },
            blocking),
        invalidated);
  OK(ends_after([] { OK(cudaMemsetAsync(device, 0, bytes, cudaStreamPerThread)); },
                cudaStreamPerThread));
  OK(ends_after([&] { OK(cudaMalloc(&data, bytes)); }, stream, cudaStreamCaptureModeRelaxed));
  OK(ends_after([&] { std::thread([&] { OK(cudaMalloc(&data, bytes)); }).join(); }, stream,
                cudaStreamCaptureModeThreadLocal));
  SPOILS(
      [&] {
        cudaError_t status = cudaSuccess;
        std::thread([&] { status = cudaMalloc(&data, bytes); }).join();
        return status;
      }(),
      unsupported);
  SPOILS((cudaDeviceSynchronize(), cudaMemsetAsync(device, 0, bytes, stream)), invalidated);

  const auto fork = [] {
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(other, event));
  };
  OK(ends_after(fork));
  GIVES(ends_after([&] {
          fork();
          kit::add(device, device, device, n, other);
        }),
        cudaErrorStreamCaptureUnjoined);
  SPOILS((fork(), cudaStreamEndCapture(other, &graph)), cudaErrorStreamCaptureUnmatched);
  // Its last record was in a capture that has ended.
  GIVES(cudaEventSynchronize(event), cudaErrorInvalidValue);
  GIVES(cudaStreamWaitEvent(other, event), cudaErrorInvalidValue);
  OK(cudaEventRecord(event, stream));
  OK(cudaEventSynchronize(event));
}

/// It comes last, since the error lasts as long as the process.
void fault() {
  cudaGetLastError();
  kit::work(nullptr, nullptr, n, stream);
  GIVES(cudaStreamSynchronize(stream), cudaErrorIllegalAddress);
  GIVES(cudaGetLastError(), cudaErrorIllegalAddress);
  GIVES(cudaMemcpy(device, pinned, bytes, up), cudaErrorIllegalAddress);
  GIVES(cudaStreamCreate(&other), cudaErrorIllegalAddress);
}

}  // namespace

int main() {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess) {
    std::puts("skipped: there is no GPU");
    return 77;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  CHECK(cudaMalloc(&device, bytes));
  CHECK(cudaMallocHost(&pinned, bytes));
  CHECK(cudaStreamCreate(&blocking));
  for (auto* one : {&stream, &other}) CHECK(cudaStreamCreateWithFlags(one, cudaStreamNonBlocking));
  for (auto* one : {&event, &second_event}) CHECK(cudaEventCreate(one));
  for (const auto part :
       {errors, devices, allocations, copies, streams_and_events, graphs, captures, fault})
    part();
  std::printf("%d of %d rows hold\n", rows - failures, rows);
  return failures == 0 ? 0 : 1;
}
