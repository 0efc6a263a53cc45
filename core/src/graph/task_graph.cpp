#include <sluice/graph/task_graph.hpp>

#include <fmt/format.h>

#include <atomic>

#include <sluice/error.hpp>

#include "graph/transfer/transfers.hpp"

namespace sluice {
namespace {

void check_seekable(const std::string& name, bool seekable) {
  if (!seekable) {
    throw InputError(
        fmt::format("{} can only be taken in order, but this job needs its parts in any order; use "
                    "memory or a .npy file",
                    name));
  }
}

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> serials = 0;
  return ++serials;
}

}  // namespace

void TaskGraph::host(std::string name, Accesses accesses, std::function<void()> run, Where where) {
  spec_.nodes.push_back(
      {detail::GraphSpec::HostTask{std::move(name), std::move(accesses), std::move(run)},
       {},
       where});
}

TaskGraph::SourceId TaskGraph::source(Source source) {
  check_seekable(source.name, source.seekable);
  spec_.sources.push_back(std::move(source));
  return {spec_.sources.size() - 1, source_serials_.emplace_back(next_serial())};
}

TaskGraph::SinkId TaskGraph::sink(Sink sink) {
  check_seekable(sink.name, sink.seekable);
  for (const Sink& earlier : spec_.sinks) detail::check_distinct(earlier, sink);
  spec_.sinks.push_back(std::move(sink));
  return {spec_.sinks.size() - 1, sink_serials_.emplace_back(next_serial())};
}

void TaskGraph::transfer(const detail::GraphSpec::TransferTask& task, std::uint64_t serial,
                         std::uint64_t room, TaskOptions options, Where where) {
  // An id that the caller has made from an index alone has no serial to check.
  const auto& serials = task.upload ? source_serials_ : sink_serials_;
  if (task.end >= serials.size() || (serial != 0 && serial != serials[task.end])) {
    throw InputError("the source or sink belongs to another graph; add it to this one");
  }
  const std::string& name = task.upload ? spec_.sources[task.end].name : spec_.sinks[task.end].name;
  const std::uint64_t size =
      task.upload ? spec_.sources[task.end].bytes : spec_.sinks[task.end].bytes;
  const Region& region = task.region;
  const std::uint64_t bytes = checked_product(region.bytes, region.rows, "the region");
  checked_product(region.pitch, region.rows, "the region");
  if (region.pitch != 0 && region.pitch < region.bytes) {
    throw InputError(fmt::format(
        "a region of {} has rows of {} bytes but a pitch of {}; the pitch is in bytes too", name,
        region.bytes, region.pitch));
  }
  if (region.offset > size || detail::extent(region) > size - region.offset) {
    throw InputError(
        fmt::format("a region of {} bytes at {} passes the end of {}, which has {}; shorten it",
                    detail::extent(region), region.offset, name, size));
  }
  if (bytes > room) {
    throw InputError(
        fmt::format("a region of {} has {} bytes, but its buffer has {}; enlarge the buffer", name,
                    bytes, room));
  }
  spec_.nodes.push_back({task, options, where});
}

}  // namespace sluice
