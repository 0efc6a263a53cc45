#pragma once

// The host's side of a transfer: between an endpoint and a buffer that holds a region's rows end to
// end. A `position` counts bytes of those rows.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <sluice/graph/task_graph.hpp>

#include "graph/task.hpp"
#include "graph/transfer/endpoint.hpp"

namespace sluice::detail {

/// Where a position is in the region's source or sink.
std::uint64_t locate(const Region& region, std::uint64_t position);

/// Fills the buffer from `position` on if `inward`, and otherwise writes it out there.
void move_bytes(bool inward, bool through_cache, std::span<std::byte> buffer,
                std::uint64_t position, const Endpoint& endpoint, const Region& region);

/// The size of the parts in which workers share so many bytes. For a source it is a multiple of
/// 32 KiB, as packing needs.
std::uint64_t part_bytes(const Endpoint& endpoint, std::uint64_t bytes);

/// All but the `parts` and `run` of a task between `buffer` and so many bytes from `position` on.
HostWork host_copy_work(Workers& workers, bool inward, std::span<std::byte> buffer,
                        std::uint64_t bytes, std::uint64_t position, const Endpoint& endpoint,
                        const Region& region);

/// Has the workers share that task, by a call of `do_part(start, size)` for each part of its bytes.
template <class F>
void cut_into_parts(HostWork& work, const Endpoint& endpoint, F do_part) {
  const std::uint64_t bytes = work.bytes;
  const std::uint64_t part = part_bytes(endpoint, bytes);
  work.parts = static_cast<std::uint32_t>(divide_up(bytes, part));
  work.run = [=](std::uint32_t index) {
    const std::uint64_t start = index * part;
    do_part(start, std::min(part, bytes - start));
  };
}

}  // namespace sluice::detail
