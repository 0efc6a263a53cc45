#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include <sluice/device/recording.hpp>

#include "device/backend.hpp"
#include "device/stream_timer.hpp"

namespace sluice::detail {

/// Builds a trace, and on `cuda` times its operations. An id is empty once the trace is full.
class Recorder {
 public:
  using Id = std::optional<OperationId>;

  Recorder(BackendInterface& backend, RecordingOptions options);

  /// Milliseconds since the recording began.
  double now() const;

  /// The index of the lane that `key` stands for.
  std::uint32_t lane(const void* key, const Lane& lane);
  /// The index of a stream's lane. `Stream`s that borrow the same stream share one, whatever their
  /// names, since their work runs in order.
  std::uint32_t lane(const Stream& stream);
  /// Call it before the object at `key` is destroyed. The next object may get the same address and
  /// the same name, but its work is not ordered after this one's, so it needs a lane of its own.
  void end_lanes(const void* key) noexcept;
  /// The latest operation on that lane.
  std::vector<OperationId> last_on(std::uint32_t lane) const;
  /// Names a range, in place of whatever it overlaps.
  void label(const TracedBuffer& buffer);
  /// Takes the names off a range that is released, since anything may lie there next.
  void unlabel(const TracedBuffer& buffer) noexcept;
  void set_workers(std::uint32_t workers);

  Id add(Operation operation, std::span<const Access> accesses = {});
  void set_time(Id id, Interval time);
  void amend(OperationId id, const std::function<void(Operation&)>& change);
  void end_run();

  /// Times the operation that `call` puts on `stream`.
  template <class Call>
  void time(Id id, StreamHandle stream, StreamTraffic traffic, Call&& call) {
    if (!id || !measures_) return call();
    const StreamTimer::Start start = before_call(*id, stream, traffic);
    call();
    after_call(*id, stream, traffic, start);
  }

  Trace finish();

 private:
  struct Label {
    TracedBuffer buffer;
    std::optional<std::uint32_t> index;
  };

  std::uint32_t find_or_add_lane(const void* key, const std::string& tag, const Lane& lane);
  StreamTimer::Start before_call(OperationId id, StreamHandle stream, StreamTraffic traffic);
  void after_call(OperationId id, StreamHandle stream, StreamTraffic traffic,
                  const StreamTimer::Start& start);
  void erase_labels(const TracedBuffer& buffer);
  std::optional<std::uint32_t> buffer_of(std::uint64_t address);

  BackendInterface& backend_;
  const std::uint64_t most_operations_;
  const std::function<void(Operation&)> amend_;
  const bool measures_;
  mutable std::mutex mutex_;
  Trace trace_;
  std::chrono::steady_clock::time_point start_;
  /// By key, and then by the lane's device, its kind, and its name or its stream's id.
  std::map<const void*, std::map<std::tuple<std::uint32_t, Lane::Kind, std::string>, std::uint32_t>>
      lanes_;
  std::map<std::uint32_t, OperationId> last_;
  std::map<std::uint64_t, Label> labels_;
  StreamTimer timer_;
};

/// A copy's kind, size and kind of host memory.
Operation describe(BackendInterface& backend, const Copy& copy);
/// A kernel's name and cost.
Operation describe(const Kernel& kernel);

}  // namespace sluice::detail
