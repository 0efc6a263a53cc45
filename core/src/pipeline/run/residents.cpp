#include "pipeline/run/residents.hpp"

#include <algorithm>

#include "pipeline/small_kernels.hpp"

namespace sluice::detail {
namespace {

std::string name_of(std::size_t resident) { return "resident " + std::to_string(resident); }

}  // namespace

void submit_on(Side side, Kernel kernel, std::uint64_t chunk, PreparedPipeline& plan) {
  Label label{kernel.name, chunk};
  if (side == Side::device) {
    plan.executor.submit({std::move(label), KernelWork{.stream = plan.stream(Role::compute, chunk),
                                                       .kernel = std::move(kernel),
                                                       .own = true}});
  } else {
    plan.executor.submit(
        {std::move(label),
         HostWork{.workers = &plan.runtime.on(plan.slots.device_of(chunk)).workers,
                  .run = [body = std::move(kernel.on_cpu)](std::uint32_t) { body(); },
                  .accesses = std::move(kernel.accesses)}});
  }
}

Residents::Residents(PreparedPipeline& plan, KeptCopies& kept) : plan_(plan), kept_(kept) {
  for (std::size_t i = 0; i < plan.analysis.residents.size(); ++i) {
    const ResidentAnalysis& resident = plan.analysis.residents[i];
    State& state = states_.emplace_back();
    if (plan.analysis.spec.residents[i].kept) continue;
    const Bytes& initial = *plan.analysis.spec.residents[i].initial;
    state.bytes = initial.size();
    state.fresh.resize(plan.settled.devices);
    state.fresh.push_back(true);
    if (state.bytes <= most_pinned_state) {
      const auto pinned = plan.slots.shared(Side::host, 0, plan.footprint.residents[i].values.host);
      std::ranges::copy(initial, pinned.begin());
      state.host = {pinned.data(), Memory::pinned};
    } else if (resident.updated || resident.accumulated()) {
      state.values = initial;
      state.host = {state.values.data()};
    } else {
      state.host = {const_cast<std::byte*>(initial.data())};
    }
  }
}

std::span<std::byte> Residents::values(std::size_t resident, Side side, std::uint32_t device) {
  if (side == Side::host) return {states_[resident].host.memory, states_[resident].bytes};
  return plan_.slots.shared(side, device, plan_.footprint.residents[resident].values.device);
}

std::span<std::byte> Residents::slot_copy(std::size_t resident, Side side, std::uint64_t slot) {
  State& state = states_[resident];
  const std::uint64_t bytes = state.bytes * plan_.analysis.residents[resident].slot_copy->copies;
  if (side == Side::device || bytes <= most_pinned_state) {
    return plan_.slots.in_slot(side, slot, plan_.footprint.residents[resident].slot_copy[side]);
  }
  state.unpinned_slot_copies.resize(bytes * plan_.settled.slots());
  return std::span(state.unpinned_slot_copies).subspan(slot * bytes, bytes);
}

std::span<std::byte> Residents::kept_table(std::size_t resident, Side side, std::uint64_t chunk) {
  KeptArray& table = *plan_.analysis.spec.residents[resident].kept;
  if (table.bytes() == 0) return {};
  if (side == Side::device) {
    kept_.fill(table, table.bytes(), chunk);
    return {kept_.find(table, {0, table.bytes()}, chunk), table.bytes()};
  }
  const Endpoint& home = kept_.home_to_read(table);
  if (home.memory != nullptr && home.kind != Memory::device) return {home.memory, table.bytes()};
  Bytes& copy = states_[resident].values;
  if (copy.empty()) {
    copy.resize(table.bytes());
    plan_.transfers.read(plan_.near(copy.data(), Side::host, Role::upload, chunk), home,
                         {.bytes = copy.size()}, {table.name(), chunk});
  }
  return copy;
}

void Residents::bring(std::size_t resident, Side side, std::uint64_t chunk) {
  State& state = states_[resident];
  const std::uint32_t device = plan_.slots.device_of(chunk);
  auto here = side == Side::host ? state.fresh.back() : state.fresh[device];
  if (here || state.bytes == 0) return;

  const auto holder = static_cast<std::uint32_t>(
      std::find(state.fresh.begin(), state.fresh.end(), true) - state.fresh.begin());
  Label label{name_of(resident), chunk};
  const Region all{.bytes = state.bytes};
  std::byte* const to = values(resident, side, device).data();
  if (side == Side::host) {
    // Chunks are dealt to the devices in turn, so the chunk whose number is `holder` has the
    // streams of that device.
    plan_.transfers.write(state.host, all,
                          plan_.near(values(resident, Side::device, holder).data(), Side::device,
                                     Role::download, holder),
                          label);
  } else if (state.fresh.back()) {
    if (state.bytes > most_pinned_state && !plan_.analysis.residents[resident].updated)
      label.input_offset = 0;
    plan_.transfers.read(plan_.near(to, side, Role::upload, chunk), state.host, all, label);
  } else {
    plan_.executor.submit(
        {label, CopyWork{plan_.stream(Role::compute, chunk),
                         {to, values(resident, side, holder).data(), state.bytes}}});
  }
  here = true;
}

std::span<std::byte> Residents::bind(const UseSpec& use, Side side, std::uint64_t chunk) {
  const std::size_t resident = use.id.index;
  if (plan_.analysis.spec.residents[resident].kept) return kept_table(resident, side, chunk);
  State& state = states_[resident];
  if (is_slot_copy(use.on)) {
    const std::uint64_t slot = chunk % plan_.settled.slots();
    const auto bytes = slot_copy(resident, side, slot);
    if (slot == state.started_slots) {
      submit_on(side,
                fill_kernel(use.on == On::partial ? "clear partial" : "clear slot's copy",
                            bytes.data(), bytes.size(), use.value),
                chunk, plan_);
      ++state.started_slots;
    }
    return bytes;
  }
  bring(resident, side, chunk);
  if (use.writes) {
    state.fresh.assign(state.fresh.size(), false);
    (side == Side::host ? state.fresh.back() : state.fresh[plan_.slots.device_of(chunk)]) = true;
  }
  return values(resident, side, plan_.slots.device_of(chunk));
}

void Residents::merge(std::size_t resident) {
  const ResidentAnalysis& analysis = plan_.analysis.residents[resident];
  const auto total = values(resident, Side::host, 0);
  std::vector<std::span<std::byte>> partials;
  Accesses accesses{writes(total)};
  for (std::uint64_t slot = 0; slot < states_[resident].started_slots; ++slot) {
    const auto on_host = partials.emplace_back(slot_copy(resident, Side::host, slot));
    accesses.push_back(reads(on_host));
    if (!analysis.on.device) continue;
    const Endpoint& endpoint = partial_endpoints_.emplace_back(
        on_host.data(), on_host.size() <= most_pinned_state ? Memory::pinned : Memory::pageable);
    plan_.transfers.write(endpoint, {.bytes = on_host.size()},
                          plan_.near(slot_copy(resident, Side::device, slot).data(), Side::device,
                                     Role::download, slot),
                          {"partial of " + name_of(resident)});
  }
  const std::uint64_t count = total.size() / plan_.analysis.spec.residents[resident].value.bytes;
  const auto run = [=, &merge = analysis.slot_copy->merge](std::uint32_t) {
    for (const auto copies : partials) {
      for (std::uint64_t at = 0; at < copies.size(); at += total.size())
        merge(total.data(), copies.data() + at, count);
    }
  };
  plan_.executor.submit(
      {{"merge " + name_of(resident)},
       HostWork{.workers = &plan_.runtime.on(0).workers,
                .run = run,
                .accesses = accesses,
                .brief = partials.size() * partials.front().size() <= most_brief_bytes}});
  states_[resident].started_slots = 0;
}

std::span<std::byte> Residents::gather(std::size_t resident) {
  if (plan_.analysis.residents[resident].accumulated() && states_[resident].started_slots != 0)
    merge(resident);
  bring(resident, Side::host, 0);
  return values(resident, Side::host, 0);
}

}  // namespace sluice::detail
