#include <algorithm>

#include "stand_in/capture.hpp"
#include "stand_in/machine.hpp"

void course::stand_in::wait_for(Machine& machine, const StreamState& stream) {
  // A blocking stream is idle only once the default stream is, which a point on it makes plain.
  if (stream.stream.kind() == sluice::Lane::Kind::blocking_stream) {
    sluice::Event point(stream.stream.device());
    stream.stream.record(point);
  }
  stream.stream.synchronize();
  machine.report_fault();
}

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
inline namespace cuda_stand_in {

using namespace course::stand_in;

namespace {

cudaError_t create_stream(const char* api, cudaStream_t* stream, unsigned flags, int priority) {
  return call(api, [&](Machine& machine) {
    require(flags <= cudaStreamNonBlocking, cudaErrorInvalidValue, "there is no such flag");
    cudaStream_t& result = result_in(stream);
    sluice::Stream made(machine.device(),
                        {.name = "stream " + std::to_string(++machine.streams_made),
                         .blocking = flags != cudaStreamNonBlocking});
    result = machine.add<cudaStream_t>(
        std::make_unique<StreamState>(std::move(made), std::clamp(priority, greatest_priority, 0)));
  });
}

/// The stream that the host is about to wait for or ask about.
StreamState& stream_to_watch(Machine& machine, cudaStream_t handle) {
  StreamState& stream = machine.stream(handle);
  refuse_during_capture(machine, /*even_if_relaxed=*/stream.capture != nullptr);
  refuse_implicit_wait(machine, stream);
  return stream;
}

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return create_stream(__func__, stream, cudaStreamDefault, 0);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return create_stream(__func__, stream, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return create_stream(__func__, stream, flags, priority);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call(__func__,
              [&](Machine& machine) { result_in(priority) = machine.stream(stream).priority; });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call(__func__, [&](Machine& machine) {
    const sluice::Stream& own = stream_to_watch(machine, stream).stream;
    sluice::Event point(own.device());
    own.record(point);
    require(point.done(), cudaErrorNotReady, "");
    machine.report_fault();
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(__func__,
              [&](Machine& machine) { wait_for(machine, stream_to_watch(machine, stream)); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call(__func__,
              [&](Machine& machine) { machine.find<StreamState>(stream).destroyed = true; });
}

}  // namespace cuda_stand_in
// NOLINTEND(readability-identifier-naming)
