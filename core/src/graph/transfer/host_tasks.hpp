#pragma once

// The host's side of a transfer: between an endpoint and a buffer that holds a region's rows end to
// end. A `position` counts bytes of those rows.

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

/// All but the `run` of a task between `buffer` and so many bytes from `position` on.
HostWork host_copy_work(Workers& workers, bool inward, std::span<std::byte> buffer,
                        std::uint64_t bytes, std::uint64_t position, const Endpoint& endpoint,
                        const Region& region);

}  // namespace sluice::detail
