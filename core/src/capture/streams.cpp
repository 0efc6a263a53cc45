#include "capture/streams.hpp"

#include <fmt/format.h>

#include "capture/limits.hpp"
#include "capture/threads.hpp"

namespace sluice::capture {

Streams::Streams(std::vector<Lane>& lanes, const std::vector<Call>& calls)
    : lanes_(lanes), first_in_turns_(threads_taking_turns(calls)) {}

Streams::Key Streams::key_of(const Call& call) {
  const std::uint64_t handle = *call.stream;
  const bool is_default = handle == legacy_stream || handle == per_thread_stream;
  return {handle, is_default ? call.device : 0, handle == per_thread_stream ? call.thread : 0};
}

std::uint32_t Streams::add_lane(Lane lane) {
  lanes_.push_back(std::move(lane));
  return static_cast<std::uint32_t>(lanes_.size() - 1);
}

std::string Streams::thread_name(std::uint64_t thread) const {
  const std::size_t ordinal = ordinals_.at(thread);
  return ordinal == 1 ? "host" : fmt::format("host {}", ordinal);
}

std::uint32_t Streams::thread_lane(const Call& call) {
  ordinals_.try_emplace(call.thread, ordinals_.size() + 1);
  // Every trace starts with a lane for its first thread.
  const auto [entry, is_new] = thread_lanes_.try_emplace(first_in_turns_.at(call.thread), 0);
  if (is_new && thread_lanes_.size() > 1)
    entry->second = add_lane({Lane::Kind::issuer, thread_name(call.thread)});
  return entry->second;
}

void Streams::create(const Call& call) {
  const auto kind = call.blocking ? Lane::Kind::blocking_stream : Lane::Kind::non_blocking_stream;
  streams_.insert_or_assign(key_of(call),
                            Known{{kind, fmt::format("stream {}", ++created_), call.device}});
}

std::uint32_t Streams::stream_lane(const Call& call) {
  auto found = streams_.find(key_of(call));
  if (found == streams_.end()) {
    // A stream whose making was not seen counts as blocking, which can cause no false alarm.
    Lane lane{Lane::Kind::blocking_stream, "", call.device};
    if (call.stream == legacy_stream) {
      lane = {Lane::Kind::default_stream, "default", call.device};
    } else if (call.stream == per_thread_stream) {
      lane.name = thread_name(call.thread) + "'s own";
    } else {
      lane.name = fmt::format("stream {}", ++created_);
    }
    found = streams_.emplace(key_of(call), Known{lane}).first;
  }
  Known& stream = found->second;
  if (!stream.index) stream.index = add_lane(stream.lane);
  if (stream.lane.kind == Lane::Kind::default_stream) default_lanes_[call.device] = *stream.index;
  return *stream.index;
}

std::uint32_t Streams::branch_lane(std::uint32_t stream, std::size_t branch) {
  const auto [entry, is_new] = branches_.try_emplace({stream, branch});
  if (is_new) {
    entry->second = add_lane({Lane::Kind::non_blocking_stream,
                              fmt::format("{}, branch {}", lanes_[stream].name, branch + 2),
                              lanes_[stream].device});
  }
  return entry->second;
}

bool Streams::goes_into_graph(const Call& call) {
  if (!call.stream || call.kind == Call::Kind::create_stream) return false;
  const Key stream = key_of(call);
  if (call.kind == Call::Kind::begin_graph) graph_of_stream_[stream] = stream;
  // A stream joins a graph by waiting for one of its events.
  if (call.kind == Call::Kind::stream_wait && graph_of_event_.contains(call.events.front()))
    graph_of_stream_[stream] = graph_of_event_[call.events.front()];
  if (call.kind == Call::Kind::end_graph) {
    const auto is_of_this_graph = [&](const auto& entry) { return entry.second == stream; };
    std::erase_if(graph_of_stream_, is_of_this_graph);
    std::erase_if(graph_of_event_, is_of_this_graph);
    return true;
  }
  const auto graph = graph_of_stream_.find(stream);
  if (graph == graph_of_stream_.end()) return false;
  if (call.kind == Call::Kind::record) graph_of_event_[call.events.front()] = graph->second;
  return true;
}

void Streams::extend(std::uint32_t lane, OperationId id) {
  tails_[lane] = id;
  if (lanes_[lane].kind == Lane::Kind::blocking_stream)
    busy_blocking_lanes_[lanes_[lane].device].insert(lane);
}

std::vector<OperationId> Streams::tails(std::uint32_t lane) const {
  std::vector<OperationId> all;
  const auto add = [&](std::uint32_t one) {
    if (const auto tail = tails_.find(one); tail != tails_.end()) all.push_back(tail->second);
  };
  add(lane);
  const auto& [kind, name, device] = lanes_[lane];
  if (kind == Lane::Kind::blocking_stream && default_lanes_.contains(device))
    add(default_lanes_.at(device));
  if (kind == Lane::Kind::default_stream && busy_blocking_lanes_.contains(device)) {
    for (const std::uint32_t other : busy_blocking_lanes_.at(device)) add(other);
  }
  return all;
}

void Streams::waited_for(std::uint32_t lane) {
  if (lanes_[lane].kind == Lane::Kind::default_stream)
    busy_blocking_lanes_.erase(lanes_[lane].device);
}

}  // namespace sluice::capture
