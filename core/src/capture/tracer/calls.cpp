// Writes a record for each call to the driver that succeeds and bears on order or time.
//
// Most programs call the runtime API, which calls the driver. The runtime's callbacks only note the
// name and the site that the user would recognise, and the driver's then write the record.

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "capture/tracer/driver_calls.hpp"
#include "capture/tracer/tracer.hpp"

namespace sluice::tracer {
namespace {

/// Failed queries that are closer than this are one wait. With more between them, the host was
/// doing something else.
constexpr std::uint64_t longest_pause_in_polling_ns = 200'000;
/// Libraries ask again and again for contexts and kernels that they have already.
constexpr std::uint64_t shortest_set_up_ns = 50'000;

struct RuntimeCall {
  std::uint32_t site;
  /// When it began, or when its last recorded call to the driver ended.
  std::uint64_t start;
};

struct Thread {
  std::uint32_t number = 0;
  Line line{};
  SiteFinder sites{};
  std::optional<RuntimeCall> runtime_call{};
  /// The first and the last of the failed queries since the last record. 0 if there were none.
  std::uint64_t polling_since = 0;
  std::uint64_t last_poll = 0;
  /// CUPTI's number for the thread's last context, and that context's device.
  std::optional<std::uint32_t> context{};
  std::uint32_t device = 0;
};

/// A `thread_local` object would be destroyed before the statics, whose destructors may call CUDA.
Thread& this_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    ::pthread_key_create(&made, [](void* thread) { delete static_cast<Thread*>(thread); });
    return made;
  }();
  static std::atomic<std::uint32_t> threads = 0;
  auto* thread = static_cast<Thread*>(::pthread_getspecific(key));
  if (thread == nullptr) ::pthread_setspecific(key, thread = new Thread{threads++});
  return *thread;
}

class Calls {
 public:
  explicit Calls(Tracer& tracer) : tracer_(tracer) {}

  CUptiResult subscribe() {
    CUpti_SubscriberHandle subscriber = nullptr;
    if (const CUptiResult result = cuptiSubscribe(&subscriber, on_callback, this)) return result;
    for (CUpti_CallbackId id = 0; id < decoders_.size(); ++id) {
      decoders_[id] = decoder_for(name_of(CUPTI_CB_DOMAIN_DRIVER_API, id));
      if (decoders_[id]) cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    for (CUpti_CallbackId id = 0; id < CUPTI_RUNTIME_TRACE_CBID_SIZE; ++id) {
      if (may_lead_to_a_record(name_of(CUPTI_CB_DOMAIN_RUNTIME_API, id)))
        cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
    for (const auto id :
         {CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING})
      cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
    return CUPTI_SUCCESS;
  }

 private:
  static std::string_view name_of(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    const char* name = nullptr;
    return cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS ? name : "";
  }

  /// Each callback costs the program time, so the runtime's many questions get none.
  static bool may_lead_to_a_record(std::string_view function) {
    const auto has = [&](std::string_view word) { return function.find(word) != function.npos; };
    constexpr std::string_view words[] = {
        "Memcpy", "Memset", "Launch",   "Stream", "Event",    "alloc",       "Alloc",
        "Free",   "Host",   "Prefetch", "Reset",  "Graphics", "Synchronize", "Semaphores"};
    return std::ranges::any_of(words, has) && !has("Get") && !has("IsCapturing");
  }

  static void on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
    auto& calls = *static_cast<Calls*>(self);
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) return calls.tracer_.kernels.forget_handles();
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) return calls.on_runtime_call(call);
    const Decoder& decoder = *calls.decoders_[id];
    if (call.callbackSite == CUPTI_API_EXIT) return calls.on_return(call, decoder);
    // The times of a context's work are lost with the context.
    if (decoder.kind == "reset") flush();
    *call.correlationData = calls.now();
  }

  std::uint64_t now() const {
    std::uint64_t time = 0;
    cuptiGetTimestamp(&time);
    return tracer_.since_start(time);
  }

  std::uint32_t site_of(Thread& thread, const CUpti_CallbackData& call) {
    return tracer_.log.is_full() ? 0 : thread.sites.find(tracer_.sites, call.functionName);
  }

  void on_runtime_call(const CUpti_CallbackData& call) {
    Thread& thread = this_thread();
    thread.runtime_call.reset();
    if (call.callbackSite == CUPTI_API_ENTER) thread.runtime_call = {site_of(thread, call), now()};
  }

  void on_return(const CUpti_CallbackData& call, const Decoder& decoder) {
    Thread& thread = this_thread();
    const std::uint64_t end = now();
    std::uint64_t start = thread.runtime_call ? thread.runtime_call->start : *call.correlationData;
    if (decoder.polls && thread.polling_since != 0 &&
        start < thread.last_poll + longest_pause_in_polling_ns)
      start = thread.polling_since;
    if (*static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS) {
      thread.polling_since = decoder.polls ? start : 0;
      thread.last_poll = end;
      return;
    }
    const bool sets_up = decoder.kind == "start" || decoder.kind == "load";
    if (sets_up && end < *call.correlationData + shortest_set_up_ns) return;

    thread.polling_since = 0;
    if (thread.runtime_call) thread.runtime_call->start = end;
    if (call.context != nullptr && thread.context != call.contextUid &&
        cuptiGetDeviceId(call.context, &thread.device) == CUPTI_SUCCESS)
      thread.context = call.contextUid;
    Line& line =
        thread.line.begin(decoder.kind)
            .number("id", call.correlationId)
            .number("site", thread.runtime_call ? thread.runtime_call->site : site_of(thread, call))
            .number("thread", thread.number)
            .number("device", thread.device)
            .number("start", start)
            .number("end", end);
    if (decoder.describe != nullptr && !tracer_.log.is_full()) {
      decoder.describe(line,
                       {call.functionParams, decoder.per_thread, call.symbolName, tracer_.kernels});
    }
    tracer_.log.write_call(line);
  }

  Tracer& tracer_;
  std::vector<std::optional<Decoder>> decoders_{CUPTI_DRIVER_TRACE_CBID_SIZE};
};

}  // namespace

CUptiResult trace_calls(Tracer& tracer) { return (new Calls(tracer))->subscribe(); }

}  // namespace sluice::tracer
