#include "pipeline/run/kept_copies.hpp"

#include <algorithm>
#include <utility>

#include <sluice/error.hpp>

namespace sluice::detail {

KeptCopies::KeptCopies(PreparedPipeline& plan) : plan_(plan) {
  // A claim may wait for another run, so all runs claim in the same order.
  std::vector<KeptUse> uses = plan.memory.kept;
  std::ranges::sort(uses, {}, &KeptUse::array);
  for (const KeptUse& kept : uses)
    arrays_.try_emplace(kept.array.get(), kept, plan.executor.stop_token());

  BackendInterface& backend = plan.runtime.backend();
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const KeptHome& home = uses[i].array->home();
    const KeptArray::Use& use = uses[i].use;
    InUse& array = arrays_.at(uses[i].array.get());
    const Source source = home.source();
    // Even a run that only writes may fill, from memory: the part before a rank's own items.
    if (use.reads() || home.is_memory()) array.from_home = open(source, kind_of(backend, source));
    if (use.writes()) array.to_home = open(home.sink(), kind_of(backend, source));
    const std::uint64_t bytes = uses[i].array->bytes();
    if (use.reads_on_device &&
        std::min(array.claim.filled, array.claim.layout().kept_bytes()) < bytes)
      plan.transfers.choose_packing(array.from_home, bytes, uses[i].array->value_bytes(),
                                    plan.settled.pack);
    array.from_home.stand_in = array.to_home.stand_in = stand_in_for(i);
    if (Recorder* const recorder = plan.runtime.context().recorder()) array.claim.label(*recorder);
  }
}

std::byte* KeptCopies::find(KeptArray& array, ByteRange range, std::uint64_t chunk) const {
  const KeptArray::Claim& claim = arrays_.at(&array).claim;
  const std::uint32_t device = plan_.slots.device_of(chunk);
  const KeptLayout::Part part = claim.layout().part_at(range, device);
  return part.device == device && part.range.end == range.end ? claim.on_device(part).data()
                                                              : nullptr;
}

std::uint64_t KeptCopies::kept_until(KeptArray& array, std::uint64_t first, bool valid) const {
  const KeptArray::Claim& claim = arrays_.at(&array).claim;
  const std::uint64_t end = valid ? std::max(claim.filled, first) : array.bytes();
  const KeptLayout::Part part = claim.layout().part_at({first, end}, 0);
  return part.device == 0U ? part.range.end : first;
}

std::uint64_t KeptCopies::fill(KeptArray& array, std::uint64_t end, std::uint64_t chunk) {
  InUse& kept = arrays_.at(&array);
  std::uint64_t bytes = 0;
  for (const KeptLayout::Part& part : kept.claim.layout().parts_in({kept.claim.filled, end})) {
    // Chunks are dealt to the devices in turn, so the chunk of that number has the device's
    // streams.
    const bool elsewhere =
        *part.device != plan_.slots.device_of(chunk) && *part.device < plan_.settled.devices;
    Transfers::Near to = plan_.near(kept.claim.on_device(part).data(), Side::device, Role::upload,
                                    elsewhere ? *part.device : chunk);
    to.on_other_device = to.device != *part.device;
    plan_.transfers.read(to, kept.from_home, {part.range.first, part.range.size()},
                         {array.name(), chunk});
    bytes += part.range.size();
  }
  kept.claim.filled = std::max(kept.claim.filled, end);
  return bytes;
}

std::uint64_t KeptCopies::read(std::byte* to, KeptArray& array, ByteRange range,
                               std::uint64_t chunk) {
  const InUse& kept = arrays_.at(&array);
  std::uint64_t bytes = fill(array, range.end, chunk);
  while (range.size() != 0) {
    const KeptLayout::Part part = kept.claim.layout().part_at(range, plan_.slots.device_of(chunk));
    const std::uint64_t size = part.range.size();
    if (part.device) {
      copy(to, kept.claim.on_device(part).data(), size, Role::upload, {array.name(), chunk});
    } else {
      plan_.transfers.read(plan_.near(to, Side::device, Role::upload, chunk), kept.from_home,
                           {range.first, size}, {array.name(), chunk});
      bytes += size;
    }
    to += size;
    range.first += size;
  }
  return bytes;
}

std::uint64_t KeptCopies::write(KeptArray& array, ByteRange range, std::byte* from,
                                std::uint64_t chunk) {
  InUse& kept = arrays_.at(&array);
  std::uint64_t bytes = fill(array, range.first, chunk);
  kept.claim.filled = std::max(kept.claim.filled, range.end);
  for (const KeptLayout::Part& part : kept.claim.layout().parts_in(range)) {
    copy(kept.claim.on_device(part).data(), from + (part.range.first - range.first),
         part.range.size(), Role::download, {array.name(), chunk});
  }
  for (ByteRange rest = range; rest.size() != 0;) {
    const KeptLayout::Part part = kept.claim.layout().part_at(rest, 0);
    rest.first = part.range.end;
    if (part.device) continue;
    plan_.transfers.write(
        kept.to_home, {part.range.first, part.range.size()},
        plan_.near(from + (part.range.first - range.first), Side::device, Role::download, chunk),
        {array.name(), chunk});
    bytes += part.range.size();
  }
  return bytes;
}

void KeptCopies::copy(std::byte* to, const std::byte* from, std::uint64_t bytes, Role role,
                      Label label) {
  if (to == from) return;
  const StreamId stream = plan_.stream(role, *label.chunk);
  plan_.executor.submit({std::move(label), CopyWork{stream, {to, from, bytes}}});
}

CudaGraphCache::Key KeptCopies::state() const {
  CudaGraphCache::Key key;
  for (const auto& [array, kept] : arrays_)
    key.insert(key.end(), {kept.claim.filled, kept.claim.allocations()});
  return key;
}

void KeptCopies::begin() {
  if (plan_.executor.stop_token().stop_requested()) throw Cancelled();
  for (auto& [array, kept] : arrays_) kept.claim.begin();
}

void KeptCopies::commit() {
  for (auto& [array, kept] : arrays_) kept.claim.commit();
}

}  // namespace sluice::detail
