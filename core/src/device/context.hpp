#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "device/backend.hpp"
#include "device/recorder.hpp"

namespace sluice::detail {

/// What devices that were opened together share: the backend, the record of allocations, and the
/// recorder.
class Context {
 public:
  explicit Context(std::unique_ptr<BackendInterface> backend) : backend_(std::move(backend)) {}

  BackendInterface& backend() const { return *backend_; }

  void* allocate(std::uint32_t device, std::uint64_t bytes, Memory memory, const std::string& name,
                 std::source_location where);
  void release(std::uint32_t device, void* data, std::source_location where = {}) noexcept;
  MemoryUse use(Memory memory) const;

  /// Null unless a recording is under way.
  Recorder* recorder() const { return recorder_.get(); }
  /// How many recordings have been started.
  std::uint64_t recordings() const { return recordings_; }
  void start_recording(RecordingOptions options);
  std::unique_ptr<Recorder> stop_recording() { return std::move(recorder_); }

 private:
  std::unique_ptr<BackendInterface> backend_;
  mutable std::mutex mutex_;
  std::map<const void*, TracedBuffer> allocations_;
  std::map<Memory, MemoryUse> use_;
  std::unique_ptr<Recorder> recorder_;
  std::uint64_t recordings_ = 0;
};

/// Makes a call on the issuing thread, and records it as `describe(recorder)` if need be.
template <class Describe, class Call>
void call_on_host(const Context& context, Describe&& describe, Call&& call) {
  Recorder* const recorder = context.recorder();
  const double start = recorder != nullptr ? recorder->now() : 0;
  call();
  if (recorder == nullptr) return;
  Operation operation = describe(*recorder);
  operation.time = operation.call = {start, recorder->now()};
  recorder->add(std::move(operation));
}

}  // namespace sluice::detail
