#include "pipeline/run/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "graph/task_errors.hpp"
#include "pipeline/run/source_buffer.hpp"

namespace sluice::detail {
namespace {

[[noreturn]] void throw_too_long(std::uint64_t items) {
  throw InputError(fmt::format(
      "it has more than the {} items of the other inputs; a job's inputs must have the same length",
      items));
}

/// `delivered` and `wanted` count the job's items.
[[noreturn]] void throw_too_short(const PipelineAnalysis& analysis, std::uint64_t every,
                                  std::uint64_t delivered, std::uint64_t wanted) {
  throw InputError(fmt::format(
      "it ended after {} items, but the job has {} {}; a job's inputs must have the same length",
      delivered / every, analysis.items ? "all of" : "at least",
      divide_up(analysis.items.value_or(wanted), every)));
}

}  // namespace

struct Sources::Request {
  std::size_t stage;
  std::uint64_t chunk;
  std::uint64_t first;
  std::uint64_t previous_first;
  /// Places among the job's items. The items from `carry` up to `next` were delivered earlier, and
  /// are copied from the previous chunk's slot. The source then delivers from `next` on: at least
  /// up to `least`, and at most up to `most`.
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
    const std::uint64_t limit = length_.value_or(stage.items ? *analysis.items : Sink::unlimited);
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
    work.bytes += SourceBuffer(plan_, channel, chunk.index, chunk.first)
                      .add_accesses(span_of(request.carry, request.most), true, work.accesses);
    if (request.carry < request.next) {
      SourceBuffer(plan_, channel, chunk.index - 1, chunk.previous_first)
          .add_accesses(span_of(request.carry, request.next), false, work.accesses);
    }
    chunk.totals[channel].task = plan_.executor.next_id();
  }
  plan_.executor.submit({{stage.name, chunk.index}, std::move(work)});
}

void Sources::deliver(const Request& request, State& state) {
  const PipelineAnalysis& analysis = plan_.analysis;
  std::vector<SourceBuffer> buffers;
  for (const UseSpec& use : analysis.spec.stages[request.stage].uses) {
    buffers.emplace_back(plan_, use.id.index, request.chunk, request.first)
        .take_over(span_of(request.carry, request.next),
                   {plan_, use.id.index, request.chunk - 1, request.previous_first});
  }

  const std::uint64_t every = analysis.stage_rates[request.stage].every;
  const std::stop_token& stop = plan_.executor.stop_token();
  std::uint64_t next = request.next;
  std::vector<Binding> bindings(buffers.size());
  while (next < request.least && !state.ran_out && !stop.stop_requested()) {
    const Span room = span_of(next, request.most);
    Chunk chunk(request.chunk, next / every, room.at_rate(every).size(), nullptr, stop);
    for (std::size_t i = 0; i < buffers.size(); ++i) bindings[i] = buffers[i].open_view(room);
    const std::uint64_t got = state.opened.call(chunk, bindings.data());
    if (got > chunk.items()) {
      throw InputError(fmt::format(
          "it says that it delivered {} items, but had room for {}; keep to chunk.items()", got,
          chunk.items()));
    }
    const std::uint64_t end = std::min(next + got * every, request.most);
    for (const SourceBuffer& buffer : buffers) buffer.close_view(span_of(next, end));
    state.ran_out = got == 0;
    next = end;
  }

  if (request.stage == analysis.lead) {
    note_lead(next, next < request.least);
  } else if (next < request.least) {
    throw_too_short(analysis, every, next, request.least);
  }
}

void Sources::note_lead(std::uint64_t end, bool dry) {
  const PipelineAnalysis& analysis = plan_.analysis;
  const std::uint64_t every = analysis.stage_rates[*analysis.lead].every;
  const std::uint64_t kept = analysis.rates.less_tail(end);
  lead_end_ = end;
  lead_dry_ = dry || (analysis.spec.stages[*analysis.lead].items && end == analysis.items);
  if (!analysis.items) {
    // A stop also ends a read early.
    if (dry && !plan_.executor.stop_token().stop_requested())
      analysis.rates.check_length(analysis.spec, kept);
  } else if (kept > round_up(*analysis.items, every)) {
    throw_too_long(divide_up(*analysis.items, every));
  } else if (kept > *analysis.items) {
    // Its last item is one that is padded.
    lead_end_ = *analysis.items;
    lead_dry_ = true;
  } else if (dry && kept < *analysis.items) {
    throw_too_short(analysis, every, end, *analysis.items);
  }
}

bool Sources::size(OpenChunk& chunk) {
  if (!plan_.executor.ended(lead_task_)) return false;
  const PipelineAnalysis& analysis = plan_.analysis;
  chunk.known_length = analysis.rates.less_tail(lead_end_);
  if (lead_dry_) length_ = chunk.known_length;
  states_[*analysis.lead].delivered = length_.value_or(lead_end_);
  const std::uint64_t ahead = analysis.reach[*analysis.lead].after;
  chunk.end = length_ ? std::min(*length_, chunk.first + plan_.settled.chunk)
                      : (chunk.known_length - ahead) / analysis.granule * analysis.granule;
  return true;
}

void Sources::finish() {
  for (auto& [index, state] : states_) {
    const StageSpec& stage = plan_.analysis.spec.stages[index];
    const bool ends_padded = *length_ % plan_.analysis.stage_rates[index].every != 0;
    if (stage.items || (index == plan_.analysis.lead && !ends_padded)) continue;
    plan_.executor.submit({{stage.name},
                           HostWork{.workers = &plan_.thread_of(&stage),
                                    .kind = Operation::Kind::source,
                                    .run = [this, of = index, &of_state = state](
                                               std::uint32_t) { check_ended(of, of_state); },
                                    .ordered = true}});
  }
}

/// Asks for one item more than a tail that is dropped can have.
void Sources::check_ended(std::size_t stage, State& state) const {
  const PipelineAnalysis& analysis = plan_.analysis;
  const std::uint64_t every = analysis.stage_rates[stage].every;
  std::uint64_t next = round_up(*length_, every);
  const std::uint64_t too_long = next + (analysis.rates.drops ? analysis.rates.period : every);
  while (!state.ran_out) {
    std::vector<Bytes> room;
    std::vector<Binding> bindings;
    for (const UseSpec& use : analysis.spec.stages[stage].uses) {
      const ChannelSpec& channel = analysis.spec.channels[use.id.index];
      const Span own = span_of(next, too_long).at_rate(channel.every);
      // A ragged channel has offsets too.
      const std::uint64_t offsets = (own.size() + 1) * sizeof(std::uint64_t);
      bindings.push_back({room.emplace_back(own.size() * channel.item_bytes()).data(),
                          channel.ragged ? own.size() * channel.width : channel.width, own.size(),
                          static_cast<std::uint64_t>(own.first),
                          channel.ragged
                              ? reinterpret_cast<std::uint64_t*>(room.emplace_back(offsets).data())
                              : nullptr});
    }
    Chunk chunk(0, next / every, (too_long - next) / every, nullptr, plan_.executor.stop_token());
    const std::uint64_t got = state.opened.call(chunk, bindings.data());
    if (got >= chunk.items()) throw_too_long(divide_up(*length_, every));
    state.ran_out = got == 0;
    next += got * every;
  }
}

}  // namespace sluice::detail
