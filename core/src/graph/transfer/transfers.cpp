#include "graph/transfer/transfers.hpp"

#include <algorithm>

#include <sluice/error.hpp>

#include "device/host_memory.hpp"
#include "graph/fingerprint.hpp"
#include "graph/transfer/host_copy.hpp"
#include "graph/transfer/host_tasks.hpp"
#include "graph/transfer/untouched.hpp"

namespace sluice::detail {

Transfers::Transfers(ExecutionState& execution, Executor& executor, std::uint32_t devices,
                     bool staging, RingSizes sizes, std::uint64_t pinned_budget)
    : execution_(execution),
      executor_(executor),
      staging_(staging),
      through_cache_(fills_through_cache(Caches::here(), execution.threads(),
                                         sizes.up.bytes() * devices, sizes.backlog * devices)),
      // Packing leaves half of the ring or more untouched.
      packs_through_cache_(fills_through_cache(Caches::here(), execution.threads(),
                                               sizes.up.bytes() * devices / 2,
                                               sizes.backlog * devices)) {
  for (std::uint32_t device = 0; device < devices; ++device) {
    up_.emplace_back(execution, device, "upload ring", sizes.up, pinned_budget);
    down_.emplace_back(execution, device, "download ring", sizes.down, pinned_budget);
  }
}

void Transfers::rewind() {
  for (Ring& ring : up_) ring.rewind();
  for (Ring& ring : down_) ring.rewind();
}

void Transfers::note_untouched(Endpoint& output, std::uint64_t bytes) const {
  output.untouched = output.memory != nullptr && output.kind == Memory::pageable && staging_ &&
                     ask_for_huge_pages({output.memory, bytes});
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
  const auto copy_of = [&](std::byte* buffer, std::byte* far, const Region& rows) {
    return inward ? Copy{buffer, far, rows.bytes, rows.rows, 0, rows.pitch}
                  : Copy{far, buffer, rows.bytes, rows.rows, rows.pitch, 0};
  };

  if (endpoint.kind == Memory::device ||
      (near.on_device && endpoint.memory != nullptr && !is_staged(endpoint.kind, staging_))) {
    const bool direct =
        near.on_device && (endpoint.kind == Memory::pinned || endpoint.kind == Memory::device);
    return submit_copy(
        {near.stream, copy_of(data, endpoint.memory + region.offset, region), direct}, 0, label);
  }
  if (!near.on_device)
    return submit_host_copy(inward, {data, bytes}, 0, near.device, endpoint, region, label);

  if (endpoint.untouched)
    submit_faults({endpoint.memory + region.offset, extent(region)}, near.device, label);
  Ring& ring = (inward ? up_ : down_)[near.device];
  const bool packs = endpoint.packed_word != 0 && !near.on_other_device;
  for (std::uint64_t position = 0; position < bytes;) {
    if (executor_.stop_token().stop_requested()) throw Cancelled();
    if (const std::uint64_t packed =
            packs ? upload_packed(near, position, endpoint, region, label) : 0) {
      position += packed;
      continue;
    }
    const std::span<std::byte> piece = ring.take(bytes - position);
    if (inward) submit_host_copy(true, piece, position, near.device, endpoint, region, label);
    submit_copy({near.stream, copy_of(data + position, piece.data(), {.bytes = piece.size()})},
                position, label);
    if (!inward) submit_host_copy(false, piece, position, near.device, endpoint, region, label);
    position += piece.size();
  }
}

/// Workers that share a copy would all fault on the same huge page, and each clear one of its own
/// only to throw it away. So each page is first given to a single worker.
void Transfers::submit_faults(std::span<std::byte> memory, std::uint32_t device,
                              const Label& label) {
  const std::span<std::byte> pages = huge_pages_from(memory);
  if (pages.empty()) return;
  executor_.submit(
      {{"pages of " + label.name, label.chunk},
       HostWork{.workers = &execution_.on(device).workers,
                .kind = Operation::Kind::staging,
                .run = [=](std::uint32_t i) { fault_in(&pages[i * huge_page]); },
                .accesses = {writes(memory)},
                .parts = static_cast<std::uint32_t>(divide_up(pages.size(), huge_page)),
                .bytes = pages.size()}});
}

/// `position` is how far into its transfer the copy begins.
void Transfers::submit_copy(const CopyWork& work, std::uint64_t position, const Label& label) {
  Task task{label, work};
  if (label.input_offset && execution_.context().recorder() != nullptr) {
    task.amend = [copy = work.copy, offset = *label.input_offset + position,
                  backend = execution_.backend().kind()](Operation& upload) {
      upload.sent = {{upload.name, upload.bytes, fingerprint(copy, offset, backend)}};
    };
  }
  executor_.submit(std::move(task));
}

void Transfers::submit_host_copy(bool inward, std::span<std::byte> buffer, std::uint64_t position,
                                 std::uint32_t device, const Endpoint& endpoint,
                                 const Region& region, const Label& label) {
  HostWork work = host_copy_work(execution_.on(device).workers, inward, buffer, buffer.size(),
                                 position, endpoint, region);
  cut_into_parts(work, endpoint, [=, this, &endpoint](std::uint64_t start, std::uint64_t size) {
    move_bytes(inward, through_cache_, buffer.subspan(start, size), position + start, endpoint,
               region);
  });
  executor_.submit({label, std::move(work)});
}

}  // namespace sluice::detail
