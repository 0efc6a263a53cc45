// For a lesson in plain CUDA: its calls go to CUDA, and its times are measured.

#include "support/plain.hpp"

namespace course {

std::optional<sluice::Device> open_device() {
  if (sluice::Device::gpus() == 0) return {};
  // SLUICE_BACKEND may ask for the cpu backend all the same.
  sluice::Device device;
  if (device.backend() != sluice::Backend::cuda) return {};
  return device;
}

Run Lesson::time_calls(std::string title, const Issue& issue) {
  const double ms = median_ms(device, issue);
  CHECK(cudaGetLastError());
  return {.title = std::move(title),
          .trace = {.times = sluice::Trace::Times::measured, .device = device.properties().name},
          .ms = ms};
}

}  // namespace course
