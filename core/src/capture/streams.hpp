#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "capture/records.hpp"

namespace sluice::capture {

/// The threads, streams and events of a process as its calls go by, and their lanes in its trace.
class Streams {
 public:
  /// It adds to `lanes` for as long as it lives.
  Streams(std::vector<Lane>& lanes, const std::vector<Call>& calls);

  /// Threads that take turns share a lane.
  std::uint32_t thread_lane(const Call& call);
  /// A stream gets its lane when it is first used.
  std::uint32_t stream_lane(const Call& call);
  /// For work of a graph that runs beside other work of that graph. `branch` counts from 0.
  std::uint32_t branch_lane(std::uint32_t stream, std::size_t branch);
  void create(const Call& call);

  /// Whether the call only describes a CUDA graph. Every call must come here first.
  bool goes_into_graph(const Call& call);

  /// Notes that an operation is now the last on its stream.
  void extend(std::uint32_t lane, OperationId id);
  /// What must end before the stream is idle, or before it may start new work.
  std::vector<OperationId> tails(std::uint32_t lane) const;
  /// Notes that the host has waited for `tails(lane)`.
  void waited_for(std::uint32_t lane);

  /// By the handle of an event, its last record.
  std::map<std::uint64_t, OperationId> records;

 private:
  /// The handle, with the device of a default stream, and the thread of a per-thread stream.
  using Key = std::tuple<std::uint64_t, std::uint32_t, std::uint64_t>;
  struct Known {
    Lane lane;
    std::optional<std::uint32_t> index{};
  };

  static Key key_of(const Call& call);
  std::uint32_t add_lane(Lane lane);
  /// "host", "host 2" and so on, in the order of their first calls.
  std::string thread_name(std::uint64_t thread) const;

  std::vector<Lane>& lanes_;
  /// All by the number of a thread.
  std::map<std::uint64_t, std::uint64_t> first_in_turns_;
  std::map<std::uint64_t, std::size_t> ordinals_;
  std::map<std::uint64_t, std::uint32_t> thread_lanes_;
  std::map<Key, Known> streams_;
  std::uint32_t created_ = 0;
  std::map<std::pair<std::uint32_t, std::size_t>, std::uint32_t> branches_;
  /// By lane.
  std::map<std::uint32_t, OperationId> tails_;
  /// By device: the lane of its default stream, and those blocking streams that have had work since
  /// the host last waited for that default stream.
  std::map<std::uint32_t, std::uint32_t> default_lanes_;
  std::map<std::uint32_t, std::set<std::uint32_t>> busy_blocking_lanes_;
  /// The streams and the events that are part of a graph in the making, each with the stream that
  /// began that graph.
  std::map<Key, Key> graph_of_stream_;
  std::map<std::uint64_t, Key> graph_of_event_;
};

}  // namespace sluice::capture
