#include "graph/transfer/transfers.hpp"

#include <algorithm>
#include <cstring>

#include <sluice/error.hpp>

#include "device/host_memory.hpp"
#include "graph/fingerprint.hpp"
#include "graph/transfer/host_copy.hpp"
#include "graph/transfer/packing/format.hpp"
#include "graph/transfer/packing/packing.hpp"
#include "graph/transfer/untouched.hpp"

extern int sluice_knob[16];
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

/// A host copy is cut into parts so that all workers can share one piece, and the ring need not
/// grow with their number. A file gets larger parts: each call costs more, and writers to one file
/// queue for its lock.
std::uint64_t part_bytes(const Endpoint& endpoint, std::uint64_t bytes) {
  if (!endpoint.seekable) return bytes;
  if (endpoint.reader) return 1_MiB;
  if (endpoint.writer) return 4_MiB;
  return std::clamp<std::uint64_t>(round_up(bytes / 16, packing::group_bytes), 64_KiB, 256_KiB);
}

/// All but the `run` of a task between `buffer` and so many of a region's bytes from `position` on.
HostWork host_copy_work(Workers& workers, bool inward, std::span<std::byte> buffer,
                        std::uint64_t bytes, std::uint64_t position, const Endpoint& endpoint,
                        const Region& region) {
  HostWork work{.workers = &workers,
                .kind = endpoint.reader   ? Operation::Kind::source
                        : endpoint.writer ? Operation::Kind::sink
                                          : Operation::Kind::staging,
                .accesses = {{buffer.data(), buffer.size(), inward}},
                .parts = static_cast<std::uint32_t>(divide_up(bytes, part_bytes(endpoint, bytes))),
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

std::uint64_t total_size(const std::vector<std::span<const std::byte>>& parts) {
  std::uint64_t bytes = 0;
  for (const auto part : parts) bytes += part.size();
  return bytes;
}

}  // namespace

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

void Transfers::choose_packing(Endpoint& input, std::uint64_t bytes, std::uint64_t value_bytes,
                               std::optional<bool> wanted) const {
  if (input.memory != nullptr && !is_staged(input.kind, staging_)) return;
  const std::uint32_t word = packing::word_for(value_bytes);
  // A reader is not asked for a sample: it may count its bytes, and is seldom as quick as the link.
  if (wanted ? *wanted : input.memory != nullptr && packing::pays({input.memory, bytes}, word))
    input.packed_word = word;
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
    return submit_copy(near.stream, copy_of(data, endpoint.memory + region.offset, region),
                       near.on_device ? endpoint.kind : Memory::pageable, 0, label);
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
    submit_copy(near.stream, copy_of(data + position, piece.data(), {.bytes = piece.size()}),
                Memory::pinned, position, label);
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

/// `far` is the kind of memory on the side that is not Sluice's buffer, and `position` is how far
/// into its transfer the copy begins.
void Transfers::submit_copy(StreamId stream, const Copy& copy, Memory far, std::uint64_t position,
                            const Label& label) {
  Task task{label, CopyWork{stream, copy, far == Memory::pinned || far == Memory::device}};
  if (label.input_offset && execution_.context().recorder() != nullptr) {
    task.amend = [copy, offset = *label.input_offset + position,
                  backend = execution_.backend().kind()](Operation& upload) {
      upload.sent = {{upload.name, upload.bytes, fingerprint(copy, offset, backend)}};
    };
  }
  executor_.submit(std::move(task));
}

/// Sends the region's bytes from `position` on, as many as one piece of the ring has room for, and
/// returns how many. That is 0 if the pieces are too small for packing.
std::uint64_t Transfers::upload_packed(const Near& to, std::uint64_t position, const Endpoint& from,
                                       const Region& region, const Label& label) {
  Ring& ring = up_[to.device];
  const std::uint64_t most = packing::bytes_in(ring.piece_bytes());
  if (most == 0) return 0;
  // A piece has room for a little less than a power of two, so equal shares avoid a tiny last one.
  const std::uint64_t rest = region.bytes * region.rows - position;
  const std::uint64_t share = std::min(
      {round_up(divide_up(rest, divide_up(rest, most)), packing::group_bytes), most, rest});
  const std::span<std::byte> room = ring.take(packing::room_for(share));
  const std::uint64_t bytes = std::min(share, packing::bytes_in(room.size()));
  if (bytes == 0) return 0;

  const std::uint64_t part = part_bytes(from, bytes);
  HostWork work =
      host_copy_work(execution_.on(to.device).workers, true, room, bytes, position, from, region);
  work.run = [=, this, &from](std::uint32_t index) {
    const std::uint64_t start = index * part;
    const std::uint64_t size = std::min(part, bytes - start);
    std::vector<std::byte> gathered(from.memory != nullptr && region.pitch == 0 ? 0 : size);
    move_bytes(true, true, gathered, position + start, from, region);
    const std::byte* const values =
        gathered.empty() ? from.memory + locate(region, position + start) : gathered.data();
    packing::pack(&room[packing::room_for(start)], {values, size}, from.packed_word,
                  (packs_through_cache_ != (sluice_knob[2] != 0)) ? packing::Method::through_cache
                                                                  : packing::Method::streaming);
  };
  Task pack{label, std::move(work)};
  Task widen{label, KernelWork{to.stream, packing::widen_kernel(
                                              {static_cast<std::byte*>(to.data) + position, bytes},
                                              room.data(), from.packed_word)}};
  if (execution_.context().recorder() != nullptr) {
    pack.amend = [=](Operation& staging) {
      staging.cost.operations = packing::operations_per_byte * static_cast<double>(bytes);
      staging.cost.bytes =
          static_cast<double>(bytes + total_size(packing::written(room.data(), bytes)));
    };
    // To the link, the kernel is an upload.
    widen.amend = [=, offset = label.input_offset,
                   backend = execution_.backend().kind()](Operation& upload) {
      const auto sent = packing::written(room.data(), bytes);
      upload.kind = Operation::Kind::upload;
      upload.cost = {};
      upload.bytes = total_size(sent);
      upload.unpacked_bytes = bytes;
      if (offset)
        upload.sent = {{upload.name, upload.bytes, fingerprint(sent, *offset + position, backend)}};
    };
  }
  executor_.submit(std::move(pack));
  executor_.submit(std::move(widen));
  return bytes;
}

void Transfers::submit_host_copy(bool inward, std::span<std::byte> buffer, std::uint64_t position,
                                 std::uint32_t device, const Endpoint& endpoint,
                                 const Region& region, const Label& label) {
  const std::uint64_t part = part_bytes(endpoint, buffer.size());
  HostWork work = host_copy_work(execution_.on(device).workers, inward, buffer, buffer.size(),
                                 position, endpoint, region);
  work.run = [=, this, &endpoint](std::uint32_t index) {
    const std::uint64_t start = index * part;
    move_bytes(inward, through_cache_, buffer.subspan(start, std::min(part, buffer.size() - start)),
               position + start, endpoint, region);
  };
  executor_.submit({label, std::move(work)});
}

}  // namespace sluice::detail
