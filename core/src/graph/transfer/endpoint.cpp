#include "graph/transfer/endpoint.hpp"

#include <fmt/format.h>

#include <sluice/error.hpp>

#include "graph/task_errors.hpp"

namespace sluice::detail {
namespace {

template <class SourceOrSink>
std::optional<Memory> kind_of_memory(BackendInterface& backend, const SourceOrSink& endpoint) {
  if (endpoint.open) return {};
  if (endpoint.bytes == Sink::unlimited || (endpoint.memory == nullptr && endpoint.bytes != 0) ||
      !endpoint.seekable) {
    throw InputError(
        "\"" + endpoint.name +
        "\" has neither seekable memory of a known size nor a way to open it; set one");
  }
  return backend.memory_of(endpoint.memory, endpoint.bytes);
}

template <class SourceOrSink>
auto opened(const SourceOrSink& endpoint) {
  return naming_errors({endpoint.name}, [&] {
    auto made = endpoint.open();
    if (!made) throw InputError("its `open` returned null; return a Reader or a Writer, or throw");
    return made;
  });
}

}  // namespace

Endpoint endpoint_at(BackendInterface& backend, const void* memory, std::uint64_t bytes) {
  return {static_cast<std::byte*>(const_cast<void*>(memory)), backend.memory_of(memory, bytes)};
}

std::optional<Memory> kind_of(BackendInterface& backend, const Source& source) {
  return kind_of_memory(backend, source);
}

std::optional<Memory> kind_of(BackendInterface& backend, const Sink& sink) {
  return kind_of_memory(backend, sink);
}

Endpoint open(const Source& source, std::optional<Memory> kind) {
  if (!kind) return {.reader = opened(source)};
  return {static_cast<std::byte*>(const_cast<void*>(source.memory)), *kind};
}

Endpoint open(const Sink& sink, std::optional<Memory> kind) {
  if (!kind) return {.writer = opened(sink), .seekable = sink.seekable};
  return {static_cast<std::byte*>(sink.memory), *kind};
}

void check_distinct(const Sink& first, const Sink& second) {
  if (first.identity.empty() || first.identity != second.identity) return;
  throw InputError(
      fmt::format("two outputs go to {}, so one would be lost; give each its own", first.identity));
}

void FinishedSinks::add(const Sink& sink, const Endpoint& endpoint, std::uint64_t bytes) {
  sinks_.push_back({&sink, bytes, {}});
  if (!endpoint.writer) return;
  naming_errors({sink.name},
                [&] { sinks_.back().commit = endpoint.writer->finish_deferred(bytes); });
}

void FinishedSinks::commit() const {
  for (const Finished& one : sinks_) {
    if (one.commit) naming_errors({one.sink->name}, one.commit);
  }
  for (const Finished& one : sinks_) {
    if (one.sink->written) naming_errors({one.sink->name}, [&] { one.sink->written(one.bytes); });
  }
}

}  // namespace sluice::detail
