// The part of `Transfers` that decides on packing, and turns a packed upload into tasks.

#include <algorithm>
#include <vector>

#include "graph/fingerprint.hpp"
#include "graph/transfer/host_tasks.hpp"
#include "graph/transfer/packing/format.hpp"
#include "graph/transfer/packing/packing.hpp"
#include "graph/transfer/transfers.hpp"

namespace sluice::detail {

void Transfers::choose_packing(Endpoint& input, std::uint64_t bytes, std::uint64_t value_bytes,
                               std::optional<bool> wanted) const {
  if (input.memory != nullptr && !is_staged(input.kind, staging_)) return;
  const std::uint32_t word = packing::word_for(value_bytes);
  // A reader is not asked for a sample: it may count its bytes, and is seldom as quick as the link.
  if (wanted ? *wanted : input.memory != nullptr && packing::pays({input.memory, bytes}, word))
    input.packed_word = word;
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

  HostWork work =
      host_copy_work(execution_.on(to.device).workers, true, room, bytes, position, from, region);
  cut_into_parts(work, from, [=, this, &from](std::uint64_t start, std::uint64_t size) {
    std::vector<std::byte> gathered(from.memory != nullptr && region.pitch == 0 ? 0 : size);
    move_bytes(true, true, gathered, position + start, from, region);
    const std::byte* const values =
        gathered.empty() ? from.memory + locate(region, position + start) : gathered.data();
    packing::pack(
        &room[packing::room_for(start)], {values, size}, from.packed_word,
        packs_through_cache_ ? packing::Method::through_cache : packing::Method::streaming);
  });
  Task pack{label, std::move(work)};
  Task widen{label, KernelWork{to.stream, packing::widen_kernel(
                                              {static_cast<std::byte*>(to.data) + position, bytes},
                                              room.data(), from.packed_word)}};
  if (execution_.context().recorder() != nullptr) {
    pack.amend = [=, streams = !packs_through_cache_](Operation& staging) {
      // A write that stays in the cache is cheaper than one to memory. The weight is fitted: on
      // H200 hosts, packing to a quarter of the size took 6 to 9% longer than its reading alone.
      const double weight = streams ? 1 : 0.3;
      const auto written = packing::total_size(packing::written(room.data(), bytes));
      staging.cost.bytes = static_cast<double>(bytes) + weight * static_cast<double>(written);
    };
    // To the link, the kernel is an upload.
    widen.amend = [=, offset = label.input_offset,
                   backend = execution_.backend().kind()](Operation& upload) {
      const auto sent = packing::written(room.data(), bytes);
      upload.kind = Operation::Kind::upload;
      upload.cost = {};
      upload.bytes = packing::total_size(sent);
      upload.unpacked_bytes = bytes;
      if (offset)
        upload.sent = {{upload.name, upload.bytes, fingerprint(sent, *offset + position, backend)}};
    };
  }
  executor_.submit(std::move(pack));
  executor_.submit(std::move(widen));
  return bytes;
}

}  // namespace sluice::detail
