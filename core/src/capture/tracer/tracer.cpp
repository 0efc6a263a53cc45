#include "capture/tracer/tracer.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "capture/limits.hpp"

namespace sluice::tracer {
namespace {

bool start() {
  const char* const folder = std::getenv(capture::folder_variable);
  Log* const log = folder != nullptr ? Log::create(folder) : nullptr;
  if (log == nullptr) return false;
  const char* const queues = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  log->write(Line()
                 .begin("process")
                 .number("pid", static_cast<std::uint64_t>(::getpid()))
                 .text("program", program_invocation_short_name)
                 .number("queues", queues != nullptr ? std::strtoull(queues, nullptr, 10) : 0));

  auto& tracer = *new Tracer{*log};
  CUptiResult result = cuptiGetTimestamp(&tracer.origin);
  if (result == CUPTI_SUCCESS) result = trace_calls(tracer);
  if (result == CUPTI_SUCCESS) result = trace_activities(tracer);
  if (result == CUPTI_SUCCESS) {
    keep_flushing(*log);
    return true;
  }
  const char* reason = "an unknown error";
  cuptiGetResultString(result, &reason);
  log->write(Line().begin("refusal").text("reason", reason));
  return false;
}

bool started() {
  static const bool done = start();
  return done;
}

}  // namespace
}  // namespace sluice::tracer

// NOLINTBEGIN(readability-identifier-naming): CUDA and NVTX look these up by name.
extern "C" {

// CUPTI has this, but no header for it.
CUptiResult cuptiNvtxInitialize2(void* get_export_table);

/// The driver calls this from `cuInit`. The program goes on whether or not it can be traced.
[[gnu::visibility("default")]] int InitializeInjection() {
  sluice::tracer::started();
  return 1;
}

/// NVTX calls this before the program's first range, which may come before any call to CUDA.
[[gnu::visibility("default")]] int InitializeInjectionNvtx2(void* get_export_table) {
  return sluice::tracer::started() && cuptiNvtxInitialize2(get_export_table) == CUPTI_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming)
