#pragma once

#include <cstdint>
#include <vector>

#include <sluice/graph/layout.hpp>

#include "device/stream_timer.hpp"
#include "graph/execution_state.hpp"
#include "graph/task.hpp"

namespace sluice::detail {

enum class Role { upload, compute, download };

/// Which stream each task goes to, under a layout.
class Placement {
 public:
  /// `streams` are those of each device that kernels run on.
  ///
  /// `guarded`: some kernels are enqueued by the user's code. Their streams are then blocking ones,
  /// so that a launch on the default stream by mistake is still ordered. Events around the call
  /// would not do: they cannot order two launches within it of which one forgets the stream.
  Placement(ExecutionState& execution, std::uint32_t devices, Layout layout, std::uint64_t streams,
            bool guarded);

  /// `turn` counts the chunks of that device.
  StreamId stream(Role role, std::uint32_t device, std::uint64_t turn) const;
  const Stream& operator[](StreamId id) const { return *streams_[id].stream; }

  std::uint64_t devices() const { return streams_.size() / (copy_streams_ + compute_streams_); }

  struct Named {
    const Stream* stream;
    std::string name;
    StreamTraffic traffic;
  };
  /// By `StreamId`.
  const std::vector<Named>& streams() const { return streams_; }

 private:
  /// The streams for copies alone, which come first on each device: 2 or 0.
  std::uint64_t copy_streams_;
  std::uint64_t compute_streams_;
  std::vector<Named> streams_;
};

}  // namespace sluice::detail
