#include "pipeline/run/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include <sluice/error.hpp>

#include "graph/task_errors.hpp"

namespace sluice::detail {
namespace {

[[noreturn]] void throw_too_long(std::uint64_t items) {
  throw InputError(fmt::format(
      "it has more than the {} items of the other inputs; a job's inputs must have the same length",
      items));
}

}  // namespace

struct Sources::Request {
  std::size_t stage;
  std::uint64_t chunk;
  std::uint64_t first;
  std::uint64_t previous_first;
  /// Positions in the job. The items from `carry` up to `next` were delivered earlier, and are
  /// copied from the previous chunk's slot. The source then delivers from `next` on: at least up to
  /// `least`, and at most up to `most`.
  std::uint64_t carry;
  std::uint64_t next;
  std::uint64_t least;
  std::uint64_t most;
};

Sources::Sources(PreparedPipeline& plan) : plan_(plan) {
  if (!plan.analysis.lead) length_ = plan.analysis.items;
  for (std::size_t i = 0; i < plan.analysis.spec.stages.size(); ++i) {
    const StageSpec& stage = plan.analysis.spec.stages[i];
    if (stage.kind == StageSpec::Kind::source)
      states_[i].opened = naming_errors({stage.name}, stage.open);
  }
}

void Sources::read(std::size_t index, OpenChunk& chunk) {
  const PipelineAnalysis& analysis = plan_.analysis;
  const StageSpec& stage = analysis.spec.stages[index];
  const Reach reach = analysis.reach[index];
  State& state = states_[index];
  Request request{.stage = index,
                  .chunk = chunk.index,
                  .first = chunk.first,
                  .previous_first = chunk.previous_first,
                  .carry = chunk.first - std::min(chunk.first, reach.before),
                  .next = state.delivered,
                  .least = 0,
                  .most = 0};
  if (index == analysis.lead) {
    const std::uint64_t limit = length_.value_or(stage.items.value_or(Sink::unlimited));
    request.least = std::min(chunk.first + analysis.granule + reach.after, limit);
    request.most = std::min(chunk.first + plan_.settled.chunk + reach.after, limit);
    lead_task_ = plan_.executor.next_id();
  } else {
    state.delivered = request.least = request.most =
        static_cast<std::uint64_t>(chunk.with(reach).end);
  }

  HostWork work{.workers = &plan_.thread_of(&stage),
                .kind = Operation::Kind::source,
                .run = [this, request, &state](std::uint32_t) { deliver(request, state); },
                .ordered = true};
  for (const UseSpec& use : stage.uses) {
    const std::size_t channel = use.id.index;
    const ChannelSpec& spec = analysis.spec.channels[channel];
    const auto items = [&](std::uint64_t of_chunk, std::uint64_t first, std::uint64_t end) {
      return std::span(plan_.slots.item(channel, Side::host, of_chunk, first,
                                        static_cast<std::int64_t>(request.carry)),
                       (end - request.carry) * spec.item_bytes());
    };
    const auto filled = spec.ragged ? plan_.slots.values(channel, Side::host, chunk.index)
                                    : items(chunk.index, chunk.first, request.most);
    work.accesses.push_back(writes(filled));
    work.bytes += filled.size();
    if (spec.ragged) {
      work.accesses.push_back(writes(std::span(
          plan_.slots.offsets(channel, Side::host, chunk.index), request.most - request.next + 1)));
      chunk.totals[channel].task = plan_.executor.next_id();
    } else if (request.carry < request.next) {
      work.accesses.push_back(reads(items(chunk.index - 1, request.previous_first, request.next)));
    }
  }
  plan_.executor.submit({{stage.name, chunk.index}, std::move(work)});
}

void Sources::deliver(const Request& request, State& state) {
  const PipelineAnalysis& analysis = plan_.analysis;
  const StageSpec& stage = analysis.spec.stages[request.stage];
  const auto item = [&](std::size_t channel, std::uint64_t chunk, std::uint64_t first,
                        std::uint64_t at) {
    return plan_.slots.item(channel, Side::host, chunk, first, static_cast<std::int64_t>(at));
  };
  for (const UseSpec& use : stage.uses) {
    if (request.carry == request.next) break;
    std::memmove(
        item(use.id.index, request.chunk, request.first, request.carry),
        item(use.id.index, request.chunk - 1, request.previous_first, request.carry),
        (request.next - request.carry) * analysis.spec.channels[use.id.index].item_bytes());
  }

  std::uint64_t next = request.next;
  std::vector<Binding> bindings(stage.uses.size());
  for (std::uint64_t got = 1;
       next < request.least && got != 0 && !plan_.executor.stop_token().stop_requested();
       next += got) {
    Chunk chunk(request.chunk, next, request.most - next, nullptr, plan_.executor.stop_token());
    for (std::size_t i = 0; i < bindings.size(); ++i) {
      const std::size_t channel = stage.uses[i].id.index;
      if (analysis.spec.channels[channel].ragged) {
        bindings[i] = {plan_.slots.values(channel, Side::host, request.chunk).data(),
                       plan_.footprint.channels[channel].capacity,
                       plan_.slots.offsets(channel, Side::host, request.chunk)};
        bindings[i].offsets[0] = bindings[i].offsets[chunk.items()] = 0;
      } else {
        bindings[i] = {item(channel, request.chunk, request.first, next),
                       analysis.spec.channels[channel].width};
      }
    }
    got = state.opened.call(chunk, bindings.data());
    if (got > chunk.items()) {
      throw InputError(fmt::format(
          "it says that it delivered {} items, but had room for {}; keep to chunk.items()", got,
          chunk.items()));
    }
  }

  const bool is_lead = request.stage == analysis.lead;
  const bool dry = next < request.least;
  if (dry && (!is_lead || (analysis.items && next != *analysis.items))) {
    throw InputError(fmt::format(
        "it ended after {} items, but the job has {} {}; a job's inputs must have the same length",
        next, analysis.items ? "all of" : "at least", analysis.items.value_or(request.least)));
  }
  if (analysis.items && next > *analysis.items) {
    throw_too_long(*analysis.items);
  }
  if (is_lead) {
    lead_end_ = next;
    lead_dry_ = dry || next == stage.items;
  }
}

bool Sources::size(OpenChunk& chunk) {
  if (!plan_.executor.ended(lead_task_)) return false;
  const PipelineAnalysis& analysis = plan_.analysis;
  states_[*analysis.lead].delivered = chunk.known_length = lead_end_;
  if (lead_dry_) length_ = lead_end_;
  chunk.end = length_ ? std::min(*length_, chunk.first + plan_.settled.chunk)
                      : (lead_end_ - analysis.halo.after) / analysis.granule * analysis.granule;
  return true;
}

void Sources::finish() {
  for (auto& [index, state] : states_) {
    const StageSpec& stage = plan_.analysis.spec.stages[index];
    if (index == plan_.analysis.lead || stage.items) continue;
    const auto ask_for_more = [this, &stage, &opened = state.opened](std::uint32_t) {
      std::vector<Bytes> room;
      std::vector<Binding> bindings;
      for (const UseSpec& use : stage.uses) {
        const ChannelSpec& channel = plan_.analysis.spec.channels[use.id.index];
        bindings.push_back({room.emplace_back(channel.item_bytes()).data(), channel.width});
      }
      Chunk chunk(0, *length_, 1, nullptr, plan_.executor.stop_token());
      if (opened.call(chunk, bindings.data()) != 0) {
        throw_too_long(*length_);
      }
    };
    plan_.executor.submit({{stage.name},
                           HostWork{.workers = &plan_.thread_of(&stage),
                                    .kind = Operation::Kind::source,
                                    .run = ask_for_more,
                                    .ordered = true}});
  }
}

}  // namespace sluice::detail
