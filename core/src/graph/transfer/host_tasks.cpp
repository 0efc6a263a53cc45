#include "graph/transfer/host_tasks.hpp"

#include <algorithm>
#include <cstring>

#include "graph/transfer/host_copy.hpp"

namespace sluice::detail {

std::uint64_t locate(const Region& region, std::uint64_t position) {
  if (region.pitch == 0) return region.offset + position;
  return region.offset + position / region.bytes * region.pitch + position % region.bytes;
}

void move_bytes(bool inward, bool through_cache, std::span<std::byte> buffer,
                std::uint64_t position, const Endpoint& endpoint, const Region& region) {
  while (!buffer.empty()) {
    const auto run =
        region.pitch == 0
            ? buffer
            : buffer.first(std::min(buffer.size(), region.bytes - position % region.bytes));
    const std::uint64_t offset = locate(region, position);
    if (endpoint.reader) {
      endpoint.reader->read(offset, run);
    } else if (endpoint.writer) {
      endpoint.writer->write(offset, run);
    } else if (inward && through_cache) {
      std::memcpy(run.data(), endpoint.memory + offset, run.size());
    } else if (inward) {
      stream_copy(run.data(), endpoint.memory + offset, run.size());
    } else {
      stream_copy(endpoint.memory + offset, run.data(), run.size());
    }
    buffer = buffer.subspan(run.size());
    position += run.size();
  }
}

// A host copy is cut into parts so that all workers can share one piece, and the ring need not
// grow with their number. A file gets larger parts: each call costs more, and writers to one file
// queue for its lock.
std::uint64_t part_bytes(const Endpoint& endpoint, std::uint64_t bytes) {
  if (!endpoint.seekable) return bytes;
  if (endpoint.reader) return 1_MiB;
  if (endpoint.writer) return 4_MiB;
  return std::clamp<std::uint64_t>(round_up(bytes / 16, 32_KiB), 64_KiB, 256_KiB);
}

HostWork host_copy_work(Workers& workers, bool inward, std::span<std::byte> buffer,
                        std::uint64_t bytes, std::uint64_t position, const Endpoint& endpoint,
                        const Region& region) {
  HostWork work{.workers = &workers,
                .kind = endpoint.reader   ? Operation::Kind::source
                        : endpoint.writer ? Operation::Kind::sink
                                          : Operation::Kind::staging,
                .accesses = {{buffer.data(), buffer.size(), inward}},
                .bytes = bytes,
                .brief = endpoint.memory != nullptr && bytes <= most_brief_bytes};
  if (const std::byte* const base =
          endpoint.memory != nullptr ? endpoint.memory : endpoint.stand_in) {
    const std::uint64_t first = locate(region, position);
    work.accesses.push_back(
        {base + first, locate(region, position + bytes - 1) + 1 - first, !inward});
  }
  return work;
}

}  // namespace sluice::detail
