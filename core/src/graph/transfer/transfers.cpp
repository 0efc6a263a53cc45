#include "graph/transfer/transfers.hpp"

#include <algorithm>
#include <cstring>

#include <sluice/error.hpp>

#include "graph/transfer/host_copy.hpp"

namespace sluice::detail {
namespace {

/// Where byte `position` of a region's rows, laid end to end, is in its source or sink.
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

}  // namespace

Transfers::Transfers(ExecutionState& execution, std::uint32_t devices, bool staging,
                     RingSizes sizes, std::uint64_t pinned_budget)
    : execution_(execution),
      staging_(staging),
      through_cache_(fills_through_cache(Caches::here(), execution.threads(),
                                         sizes.up.bytes() * devices, sizes.backlog * devices)) {
  for (std::uint32_t device = 0; device < devices; ++device) {
    up_.emplace_back(execution, device, "upload ring", sizes.up, pinned_budget);
    down_.emplace_back(execution, device, "download ring", sizes.down, pinned_budget);
  }
}

void Transfers::start(Executor& executor) {
  executor_ = &executor;
  for (Ring& ring : up_) ring.rewind();
  for (Ring& ring : down_) ring.rewind();
}

void Transfers::read(const Near& to, const Endpoint& from, const Region& region,
                     const Label& label) {
  transfer(true, to, from, region, label);
}

void Transfers::write(const Endpoint& to, const Region& region, const Near& from,
                      const Label& label) {
  transfer(false, from, to, region, label);
}

void Transfers::transfer(bool inward, const Near& near, const Endpoint& endpoint,
                         const Region& whole, const Label& label) {
  const std::uint64_t bytes = whole.bytes * whole.rows;
  if (bytes == 0) return;
  const bool dense = whole.rows == 1 || whole.pitch == 0 || whole.pitch == whole.bytes;
  const Region region = dense ? Region{whole.offset, bytes} : whole;
  auto* const data = static_cast<std::byte*>(near.data);
  const auto submit_copy = [&](std::byte* buffer, std::byte* far, const Region& rows) {
    const Copy copy = inward ? Copy{buffer, far, rows.bytes, rows.rows, 0, rows.pitch}
                             : Copy{far, buffer, rows.bytes, rows.rows, rows.pitch, 0};
    Task task{label, CopyWork{near.stream, copy}};
    if (label.input_offset) *task.label.input_offset += static_cast<std::uint64_t>(buffer - data);
    executor_->submit(std::move(task));
  };

  if (endpoint.kind == Memory::device ||
      (near.on_device && endpoint.memory != nullptr && !is_staged(endpoint.kind, staging_))) {
    return submit_copy(data, endpoint.memory + region.offset, region);
  }
  if (!near.on_device)
    return submit_host_copy(inward, {data, bytes}, 0, near.device, endpoint, region, label);

  Ring& ring = (inward ? up_ : down_)[near.device];
  for (std::uint64_t position = 0; position < bytes;) {
    if (executor_->stop_token().stop_requested()) throw Cancelled();
    const std::span<std::byte> piece = ring.take(bytes - position);
    if (inward) submit_host_copy(true, piece, position, near.device, endpoint, region, label);
    submit_copy(data + position, piece.data(), {.bytes = piece.size()});
    if (!inward) submit_host_copy(false, piece, position, near.device, endpoint, region, label);
    position += piece.size();
  }
}

void Transfers::submit_host_copy(bool inward, std::span<std::byte> buffer, std::uint64_t position,
                                 std::uint32_t device, const Endpoint& endpoint,
                                 const Region& region, const Label& label) {
  // The copy is cut into parts so that all workers can share one piece, and the ring need not grow
  // with their number. A file gets larger parts: each call costs more, and writers to one file
  // queue for its lock.
  const std::uint64_t part =
      !endpoint.seekable ? buffer.size()
      : endpoint.reader  ? 1_MiB
      : endpoint.writer
          ? 4_MiB
          : std::clamp<std::uint64_t>(round_up(buffer.size() / 16, 32_KiB), 64_KiB, 256_KiB);
  HostWork work{.workers = &execution_.on(device).workers,
                .kind = endpoint.reader   ? Operation::Kind::source
                        : endpoint.writer ? Operation::Kind::sink
                                          : Operation::Kind::staging,
                .run =
                    [=, this, &endpoint](std::uint32_t index) {
                      const std::uint64_t start = index * part;
                      move_bytes(inward, through_cache_,
                                 buffer.subspan(start, std::min(part, buffer.size() - start)),
                                 position + start, endpoint, region);
                    },
                .accesses = {{buffer.data(), buffer.size(), inward}},
                .parts = static_cast<std::uint32_t>(divide_up(buffer.size(), part)),
                .bytes = buffer.size(),
                .brief = endpoint.memory != nullptr && buffer.size() <= most_brief_bytes};
  if (const std::byte* const base =
          endpoint.memory != nullptr ? endpoint.memory : endpoint.stand_in) {
    const std::uint64_t first = locate(region, position);
    work.accesses.push_back(
        {base + first, locate(region, position + buffer.size() - 1) + 1 - first, !inward});
  }
  executor_->submit({label, std::move(work)});
}

}  // namespace sluice::detail
