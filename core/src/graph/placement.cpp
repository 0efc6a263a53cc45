#include "graph/placement.hpp"

#include <array>

namespace sluice::detail {

Placement::Placement(Resources& resources, std::uint32_t devices, Layout layout,
                     std::uint64_t streams, bool guarded)
    : by_engine_(layout == Layout::engines || layout == Layout::zero_copy),
      per_device_(by_engine_ ? 3 : compute_streams(layout, streams)) {
  constexpr std::array engines{"upload", "compute", "download"};
  for (std::uint32_t device = 0; device < devices; ++device) {
    for (std::uint32_t i = 0; i < per_device_; ++i) {
      const bool computes = !by_engine_ || static_cast<Role>(i) == Role::compute;
      std::string name = by_engine_ ? engines.at(i) : "stream " + std::to_string(i);
      const Stream& stream = resources.on(device).stream(i, guarded && computes, name);
      streams_.push_back({&stream, std::move(name)});
    }
  }
}

StreamId Placement::stream(Role role, std::uint32_t device, std::uint64_t turn) const {
  const std::uint64_t index = by_engine_ ? static_cast<std::uint64_t>(role) : turn % per_device_;
  return static_cast<StreamId>(device * per_device_ + index);
}

void Placement::add_to(Executor& executor) const {
  for (const auto& [stream, name] : streams_) executor.add_stream(*stream, name);
}

}  // namespace sluice::detail
