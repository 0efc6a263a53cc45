#include "graph/transfer/endpoint.hpp"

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

void finish(const Sink& sink, const Endpoint& endpoint, std::uint64_t bytes) {
  naming_errors({sink.name}, [&] {
    if (endpoint.writer) endpoint.writer->finish(bytes);
    if (sink.written) sink.written(bytes);
  });
}

}  // namespace sluice::detail
