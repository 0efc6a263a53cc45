#include <sluice/device/recording.hpp>

#include <sluice/error.hpp>

#include "device/context.hpp"

namespace sluice {

Recording::Recording(const Device& device, RecordingOptions options) : device_(device) {
  device_.context().start_recording(std::move(options));
}

Recording::~Recording() {
  if (!finished_) device_.context().stop_recording();
}

Trace Recording::finish() {
  if (finished_) throw InputError("this Recording has finished already; start another");
  finished_ = true;
  const auto recorder = device_.context().stop_recording();
  auto& backend = device_.context().backend();
  for (std::uint32_t i = 0; i < backend.devices().size(); ++i) backend.synchronize(i);
  return recorder->finish();
}

void host_access(const Device& device, std::string name, const Accesses& accesses,
                 std::source_location where) {
  detail::Recorder* const recorder = device.context().recorder();
  if (recorder == nullptr) return;
  const Interval now{recorder->now(), recorder->now()};
  recorder->add({.kind = Operation::Kind::host_access,
                 .name = std::move(name),
                 .where = where,
                 .time = now,
                 .call = now},
                accesses);
}

}  // namespace sluice
