#include "measure/floor.hpp"

#include <algorithm>
#include <utility>

#include <sluice/error.hpp>

#include "measure/verify.hpp"
#include "model/costs.hpp"
#include "model/link_timer.hpp"

namespace sluice::detail {

Totals::Totals(const Trace& trace) {
  using enum Operation::Kind;
  for (const Operation& operation : trace.operations) {
    upload_bytes += bytes_up(operation);
    download_bytes += bytes_down(operation);
    if (operation.kind == kernel || operation.kind == device_copy)
      kernels_ms += operation.time.length();
  }
}

std::vector<Device> distinct_devices(const Runtime& runtime) {
  if (runtime.backend() == Backend::cpu) return runtime.devices();
  const auto ordinal = [](const Device& device) { return device.properties().ordinal; };
  std::vector<Device> distinct;
  for (const Device& device : runtime.devices()) {
    if (std::ranges::count(distinct, ordinal(device), ordinal) == 0) distinct.push_back(device);
  }
  return distinct;
}

BareCopies::BareCopies(const std::vector<Device>& devices, const Totals& job) {
  for (const Device& device : devices) {
    for (const bool upload : {true, false}) {
      const auto bytes = divide_up(upload ? job.upload_bytes : job.download_bytes, devices.size());
      if (bytes == 0) continue;
      Direction direction{Stream(device, {.name = "floor"}), upload, bytes};
      for (auto room = std::min(bytes, 1_GiB); direction.host.size() == 0; room /= 4) {
        try {
          direction.device = {device, room, {.name = "floor"}};
          direction.host = {device, room, {Memory::pinned, "floor"}};
        } catch (const OutOfMemory&) {
          if (room < 4_MiB) throw;
        }
      }
      fill(direction.host.span(), actual_poison);
      directions_.push_back(std::move(direction));
    }
  }
}

std::vector<std::uint64_t> BareCopies::sizes() const {
  std::uint64_t whole = 0;
  for (const Direction& direction : directions_) whole = std::max(whole, direction.host.size());
  std::vector<std::uint64_t> sizes{4_MiB, 32_MiB};
  std::erase_if(sizes, [&](std::uint64_t size) { return size >= whole; });
  if (whole != 0) sizes.push_back(whole);
  return sizes;
}

double BareCopies::time_ms(std::uint64_t copy_bytes) const {
  std::vector<LinkLeg> legs;
  legs.reserve(directions_.size());
  for (const auto& [stream, upload, bytes, host, device] : directions_)
    legs.push_back(
        {&stream, (upload ? device : host).span(), (upload ? host : device).span(), bytes});
  return std::ranges::max(time_link(legs, copy_bytes));
}

}  // namespace sluice::detail
