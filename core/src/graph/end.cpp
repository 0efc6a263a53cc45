#include "graph/end.hpp"

#include <sluice/error.hpp>

#include "graph/located.hpp"

namespace sluice::detail {
namespace {

template <class SourceOrSink>
std::optional<Memory> kind_of_end(BackendInterface& backend, const SourceOrSink& end) {
  if (end.open) return {};
  if (end.bytes == Sink::unlimited || (end.memory == nullptr && end.bytes != 0) || !end.seekable) {
    throw InputError(
        "\"" + end.name +
        "\" has neither seekable memory of a known size nor a way to open it; set one");
  }
  return backend.memory_of(end.memory, end.bytes);
}

template <class SourceOrSink>
auto opened(const SourceOrSink& end) {
  return at({end.name}, [&] {
    auto made = end.open();
    if (!made) throw InputError("its `open` returned null; return a Reader or a Writer, or throw");
    return made;
  });
}

}  // namespace

End end_at(BackendInterface& backend, const void* memory, std::uint64_t bytes) {
  return {static_cast<std::byte*>(const_cast<void*>(memory)), backend.memory_of(memory, bytes)};
}

std::optional<Memory> kind_of(BackendInterface& backend, const Source& source) {
  return kind_of_end(backend, source);
}

std::optional<Memory> kind_of(BackendInterface& backend, const Sink& sink) {
  return kind_of_end(backend, sink);
}

End open(const Source& source, std::optional<Memory> kind) {
  if (!kind) return {.reader = opened(source)};
  return {static_cast<std::byte*>(const_cast<void*>(source.memory)), *kind};
}

End open(const Sink& sink, std::optional<Memory> kind) {
  if (!kind) return {.writer = opened(sink), .seekable = sink.seekable};
  return {static_cast<std::byte*>(sink.memory), *kind};
}

void finish(const Sink& sink, const End& end, std::uint64_t bytes) {
  at({sink.name}, [&] {
    if (end.writer) end.writer->finish(bytes);
    if (sink.written) sink.written(bytes);
  });
}

}  // namespace sluice::detail
