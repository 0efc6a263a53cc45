#include "stand_in/capture.hpp"
#include "stand_in/machine.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
inline namespace cuda_stand_in {

using namespace course::stand_in;

namespace {

cudaError_t create_event(const char* api, cudaEvent_t* event, unsigned flags) {
  return call(api, [&](Machine& machine) {
    require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming), cudaErrorInvalidValue,
            "there is no such flag");
    cudaEvent_t& result = result_in(event);
    result = machine.add<cudaEvent_t>(
        std::make_unique<EventState>(machine.device(), (flags & cudaEventDisableTiming) == 0));
  });
}

/// The event that the host is about to wait for or ask about.
const sluice::Event& event_to_watch(Machine& machine, cudaEvent_t handle) {
  const auto& event = machine.find<EventState>(handle);
  refuse_captured_event(event);
  refuse_during_capture(machine);
  return event.event;
}

}  // namespace

cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return create_event(__func__, event, flags);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return create_event(__func__, event, flags);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(__func__, [&](Machine& machine) {
    auto& own = machine.find<EventState>(event);
    StreamState& on = machine.stream(stream);
    require(own.event.device().index() == on.stream.device().index(),
            cudaErrorInvalidResourceHandle, "the event and the stream belong to different GPUs");
    if (on.capture) return capture_record(on, own);
    machine.enqueue(on, {[&](const sluice::Stream& lane) { lane.record(own.event); }});
    own.recorded = true;
    own.captured.reset();
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call(__func__, [&](Machine& machine) {
    require(flags == cudaEventWaitDefault, cudaErrorInvalidValue, "there is no such flag");
    const auto& own = machine.find<EventState>(event);
    StreamState& on = machine.stream(stream);
    if (on.capture || own.captured) return capture_wait(on, own);
    machine.enqueue(on, {[&](const sluice::Stream& lane) { lane.wait(own.event); }});
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call(__func__, [&](Machine& machine) {
    require(event_to_watch(machine, event).done(), cudaErrorNotReady, "");
    machine.report_fault();
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, [&](Machine& machine) {
    event_to_watch(machine, event).synchronize();
    machine.report_fault();
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t stop) {
  return call(__func__, [&](Machine& machine) {
    float& result = result_in(ms);
    for (cudaEvent_t handle : {start, stop}) {
      const auto& event = machine.find<EventState>(handle);
      require(event.timed, cudaErrorInvalidResourceHandle,
              "an event was made with cudaEventDisableTiming");
      require(event.recorded, cudaErrorInvalidResourceHandle, "an event has not been recorded");
      require(event_to_watch(machine, handle).done(), cudaErrorNotReady,
              "an event may not have happened yet; wait for it first");
    }
    result = 0;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(__func__,
              [&](Machine& machine) { machine.find<EventState>(event).destroyed = true; });
}

}  // namespace cuda_stand_in
// NOLINTEND(readability-identifier-naming)
