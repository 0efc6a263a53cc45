#pragma once

#include <memory>

#include <sluice/graph/source.hpp>

namespace sluice::detail {

/// The source's own reader, or else one of its memory, which must be the host's.
std::unique_ptr<Reader> any_reader(const Source& source);

/// Reads into `room`, and returns how much. Only a source of unknown length may leave some over.
inline std::uint64_t read_next(const Source& source, Reader& reader, std::uint64_t offset,
                               std::span<std::byte> room) {
  if (source.bytes == Source::unknown) return reader.read_up_to(offset, room);
  reader.read(offset, room);
  return room.size();
}

}  // namespace sluice::detail
