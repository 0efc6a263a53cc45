#include "measure/floor.hpp"

#include <algorithm>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/model/stopwatch.hpp>

#include "device/context.hpp"
#include "measure/verify.hpp"
#include "model/costs.hpp"
#include "model/link_timer.hpp"

namespace sluice::detail {

Totals::Totals(const Trace& trace) {
  using enum Operation::Kind;
  for (const Operation& operation : trace.operations) {
    upload_bytes += bytes_up(operation);
    unpacked_upload_bytes +=
        operation.unpacked_bytes != 0 ? operation.unpacked_bytes : bytes_up(operation);
    download_bytes += bytes_down(operation);
    by_cuda_graph = by_cuda_graph || operation.in_cuda_graph;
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

BareLink::BareLink(const std::vector<Device>& devices, const Totals& job) {
  for (const Device& device : devices) {
    for (const bool upload : {true, false}) {
      const auto bytes =
          divide_up(upload ? job.unpacked_upload_bytes : job.download_bytes, devices.size());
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

std::vector<std::function<double()>> BareLink::ways() const {
  std::uint64_t whole = 0;
  for (const Direction& direction : directions_) whole = std::max(whole, direction.host.size());
  if (whole == 0) return {};
  std::vector<std::function<double()>> ways{[this] { return by_kernel_ms(); },
                                            [this, whole] { return by_copies_ms(whole); }};
  for (const std::uint64_t size : {4_MiB, 32_MiB}) {
    if (size < whole) ways.emplace_back([this, size] { return by_copies_ms(size); });
  }
  return ways;
}

double BareLink::by_kernel_ms() const {
  // Where the scratch is smaller than the job, it is used several times.
  std::uint64_t rounds = 1;
  for (const Direction& direction : directions_)
    rounds = std::max(rounds, divide_up(direction.bytes, direction.host.size()));
  const auto share = [&](const Direction& direction, bool upload) {
    return direction.host.span(0, direction.upload == upload ? direction.bytes / rounds : 0);
  };
  std::vector<std::pair<StreamHandle, Kernel>> kernels;
  const std::size_t each_device = directions_.front().upload == directions_.back().upload ? 1 : 2;
  for (std::size_t i = 0; i < directions_.size(); i += each_device) {
    kernels.emplace_back(handle_of(directions_[i].stream),
                         traffic_kernel(share(directions_[i], true),
                                        share(directions_[i + each_device - 1], false)));
  }
  BackendInterface& backend = directions_.front().stream.device().context().backend();
  return wall_ms([&] {
    for (std::uint64_t round = 0; round < rounds; ++round) {
      for (const auto& [stream, kernel] : kernels) backend.launch(stream, kernel);
    }
    for (const auto& [stream, kernel] : kernels) backend.synchronize(stream);
  });
}

double BareLink::by_copies_ms(std::uint64_t copy_bytes) const {
  std::vector<LinkLeg> legs;
  legs.reserve(directions_.size());
  for (const auto& [stream, upload, bytes, host, device] : directions_)
    legs.push_back(
        {&stream, (upload ? device : host).span(), (upload ? host : device).span(), bytes});
  return std::ranges::max(time_link(legs, copy_bytes));
}

}  // namespace sluice::detail
