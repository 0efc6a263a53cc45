#include "graph/placement.hpp"

namespace sluice::detail {

Placement::Placement(ExecutionState& execution, std::uint32_t devices, Layout layout,
                     std::uint64_t streams, bool guarded)
    : copy_streams_(layout == Layout::engines || layout == Layout::zero_copy ? 2 : 0),
      compute_streams_(streams) {
  for (std::uint32_t device = 0; device < devices; ++device) {
    for (std::uint32_t i = 0; i < copy_streams_ + compute_streams_; ++i) {
      std::string name = copy_streams_ == 0  ? "stream " + std::to_string(i)
                         : i < copy_streams_ ? (i == 0 ? "upload" : "download")
                         : streams == 1      ? "compute"
                                             : "compute " + std::to_string(i - copy_streams_);
      const bool blocking = guarded && i >= copy_streams_;
      // A blocking stream also waits for the default stream, where the user may have put anything.
      const auto traffic = blocking                       ? StreamTraffic::unknown
                           : copy_streams_ != 0 && i == 1 ? StreamTraffic::downloads
                                                          : StreamTraffic::recorded;
      const Stream& stream = execution.on(device).stream(i, blocking, name);
      streams_.push_back({&stream, std::move(name), traffic});
    }
  }
}

StreamId Placement::stream(Role role, std::uint32_t device, std::uint64_t turn) const {
  std::uint64_t index = copy_streams_ + turn % compute_streams_;
  if (copy_streams_ != 0 && role != Role::compute) index = role == Role::upload ? 0 : 1;
  return static_cast<StreamId>(device * (copy_streams_ + compute_streams_) + index);
}

}  // namespace sluice::detail
