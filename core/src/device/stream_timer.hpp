#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include <sluice/trace/trace.hpp>

#include "device/backend.hpp"

namespace sluice::detail {

/// What a stream may get besides the operation that is being timed.
enum class StreamTraffic {
  /// Work and waits that are not recorded, too.
  unknown,
  /// Only work and waits that are recorded.
  recorded,
  /// The same, on the one stream that a run keeps for its downloads.
  downloads,
};

/// Measures when operations ran on their streams, by timed events. Each such event holds its stream
/// up for a few microseconds, and a busy engine never wins those back, so it spares them where it
/// can.
class StreamTimer {
 public:
  /// How an operation's start will be known.
  struct Start {
    EventHandle event;
    /// When the host made the call.
    double ms = 0;
    /// In place of an event: the operation behind which this one is queued.
    std::optional<OperationId> behind{};
  };

  /// It fills in the `time` of some of `operations`.
  StreamTimer(BackendInterface& backend, std::vector<Operation>& operations);
  ~StreamTimer();
  StreamTimer(const StreamTimer&) = delete;
  StreamTimer& operator=(const StreamTimer&) = delete;

  /// Call these two around the call that puts the operation on the stream.
  Start before(OperationId id, StreamHandle stream, StreamTraffic traffic, double now_ms);
  void after(OperationId id, StreamHandle stream, StreamTraffic traffic, const Start& start);

  /// Waits for the operations. Only then do all have their times, on the host's clock.
  void finish();

 private:
  struct Timed {
    OperationId id;
    Start start;
    EventHandle end;
    CudaStream stream;
  };
  /// How one device's times are put on the host's clock.
  struct Clock {
    /// The event that they are measured from.
    Start base;
    /// That event can happen long after its call, as it does after an allocation. Then operations
    /// seem to start before they were issued, and this is the most by which one did.
    double behind_ms = 0;
    std::vector<OperationId> timed;
  };
  /// A stream that only waits for another, to take that one's timed events.
  struct Observer {
    StreamHandle stream;
    EventHandle reached;
  };

  EventHandle create_event(std::uint32_t device, bool timed);
  EventHandle record(StreamHandle stream);
  StreamHandle observer_of(StreamHandle stream);
  std::optional<OperationId> ahead_of(OperationId id, StreamHandle stream);
  double ready_ms(OperationId id, OperationId ahead) const;
  void resolve_oldest();

  BackendInterface& backend_;
  std::vector<Operation>& operations_;
  std::vector<Clock> clocks_;
  std::deque<Timed> timed_;
  /// The last of `timed_` on each stream.
  std::map<CudaStream, Timed> latest_;
  std::map<CudaStream, Observer> observers_;
  std::vector<std::vector<EventHandle>> idle_events_;
  std::vector<EventHandle> events_;
};

}  // namespace sluice::detail
