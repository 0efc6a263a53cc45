#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>

#include "device/backend.hpp"

namespace sluice::detail {

/// The far side of a transfer: memory, or a source or sink that has been opened.
struct Endpoint {
  std::byte* memory = nullptr;
  Memory kind = Memory::pageable;
  std::unique_ptr<Reader> reader{};
  std::unique_ptr<Writer> writer{};
  bool seekable = true;
  /// A file has no memory from which edges could follow. Where its reads and writes may overlap,
  /// they declare their accesses at made-up addresses that start here.
  const std::byte* stand_in = nullptr;
  /// Its uploads are packed in words of this many bytes; 0 if they are not.
  std::uint32_t packed_word = 0;
  /// It is memory that has no pages yet, and will get huge ones.
  bool untouched = false;
};

/// An `Endpoint::stand_in` for each of a run's files. They lie above all real addresses, and 256
/// TiB apart.
inline const std::byte* stand_in_for(std::size_t index) {
  return std::bit_cast<const std::byte*>((std::uintptr_t{1} << 60) + ((index + 1) << 48));
}

/// The kind of a source's or sink's memory; unset if it is opened instead. Throws `InputError` if
/// it has neither.
std::optional<Memory> kind_of(BackendInterface& backend, const Source& source);
std::optional<Memory> kind_of(BackendInterface& backend, const Sink& sink);

Endpoint endpoint_at(BackendInterface& backend, const void* memory, std::uint64_t bytes);
/// `kind` is that of its memory, if it has any.
Endpoint open(const Source& source, std::optional<Memory> kind);
Endpoint open(const Sink& sink, std::optional<Memory> kind);

/// Throws `InputError` if both write to the same file, pipe or vector.
void check_distinct(const Sink& first, const Sink& second);

/// The sinks of a successful run. Each is finished as it is added, but no file takes its name
/// before `commit`, so a sink that fails to finish leaves them all as they were.
class FinishedSinks {
 public:
  /// Borrows the sink and its endpoint, to which the run wrote `bytes`.
  void add(const Sink& sink, const Endpoint& endpoint, std::uint64_t bytes);
  void commit() const;

 private:
  struct Finished {
    const Sink* sink;
    std::uint64_t bytes;
    Writer::Commit commit;
  };

  std::vector<Finished> sinks_;
};

}  // namespace sluice::detail
