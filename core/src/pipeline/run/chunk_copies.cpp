#include "pipeline/run/chunk_copies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "pipeline/analyse/lengths.hpp"

namespace sluice::detail {
namespace {

Region rows_of(Span items, std::uint64_t item_bytes, std::uint64_t pitch) {
  return {static_cast<std::uint64_t>(items.first) * (pitch != 0 ? pitch : item_bytes), item_bytes,
          items.size(), pitch};
}

}  // namespace

ChunkCopies::ChunkCopies(PreparedPipeline& plan, const ChunkChannels& channels, KeptCopies& kept)
    : plan_(plan), channels_(channels), kept_(kept) {
  const PipelineSpec& spec = plan.analysis.spec;
  BackendInterface& backend = plan.runtime.backend();
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    const InputSpec& input = spec.inputs[i];
    inputs_.push_back({input.kept ? Endpoint{} : open(input.source, plan.memory.inputs[i]),
                       endpoint_at(backend, input.offsets.data(), input.offsets.size_bytes())});
    if (input.kept || !plan.analysis.channels[input.channel].on.device) continue;
    // A sample would also read what lies between rows with a pitch, which is not the job's.
    plan.transfers.choose_packing(inputs_.back().values, input.pitch == 0 ? input.source.bytes : 0,
                                  spec.channels[input.channel].value.bytes, plan.settled.pack);
  }
  for (std::size_t i = 0; i < spec.outputs.size(); ++i) {
    const OutputSpec& output = spec.outputs[i];
    outputs_.push_back({name_of(spec, output),
                        output.kept ? Endpoint{} : open(output.sink, plan.memory.outputs[i])});
    // What lies between rows with a pitch is never written, and should take no memory.
    if (output.pitch == 0)
      plan.transfers.note_untouched(outputs_.back().endpoint, output.sink.bytes);
  }
  if (Recorder* const recorder = plan.runtime.context().recorder()) label(*recorder);
}

void ChunkCopies::label(Recorder& recorder) const {
  const PipelineSpec& spec = plan_.analysis.spec;
  const auto name = [&](const std::string& text, const Endpoint& endpoint, std::uint64_t bytes) {
    if (endpoint.memory != nullptr)
      recorder.label(
          {text, endpoint.kind, reinterpret_cast<std::uintptr_t>(endpoint.memory), bytes});
  };
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    name(spec.channels[spec.inputs[i].channel].name, inputs_[i].values,
         spec.inputs[i].source.bytes);
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    name(outputs_[i].name, outputs_[i].endpoint, spec.outputs[i].sink.bytes);
  plan_.slots.label(recorder);
}

const Endpoint& ChunkCopies::endpoint_of(std::size_t output) const {
  const auto& array = plan_.analysis.spec.outputs[output].kept;
  return array ? kept_.home_to_write(*array) : outputs_[output].endpoint;
}

void ChunkCopies::read(std::byte* to, std::size_t index, const Region& region, Side side,
                       OpenChunk& chunk) {
  const InputSpec& input = plan_.analysis.spec.inputs[index];
  const std::uint64_t bytes = region.bytes * region.rows;
  if (input.kept && side == Side::device) {
    chunk.bytes += kept_.read(to, *input.kept, {region.offset, region.offset + bytes}, chunk.index);
    return;
  }
  const Endpoint& from = input.kept ? kept_.home_to_read(*input.kept) : inputs_[index].values;
  if (from.memory != nullptr && to == from.memory + region.offset) return;
  Label label{plan_.analysis.spec.channels[input.channel].name, chunk.index};
  if (side == Side::device && from.kind != Memory::device) label.input_offset = region.offset;
  plan_.transfers.read(plan_.near(to, side, Role::upload, chunk.index), from, region, label);
  chunk.bytes += bytes;
}

void ChunkCopies::load(std::size_t index, Side side, OpenChunk& chunk) {
  const InputSpec& input = plan_.analysis.spec.inputs[index];
  const std::size_t channel = input.channel;
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  if (spec.ragged) {
    const std::uint64_t first = input.offsets[spec.items_in(chunk.first)];
    const std::uint64_t values = chunk.totals[channel].values =
        input.offsets[spec.items_in(chunk.end)] - first;
    const Region offsets = rows_of(chunk.own(spec).widened({0, 1}), sizeof(std::uint64_t), 0);
    plan_.transfers.read(plan_.near(plan_.slots.offsets(channel, side, chunk.index), side,
                                    Role::upload, chunk.index),
                         inputs_[index].offsets, offsets, {spec.name, chunk.index});
    chunk.bytes += offsets.bytes * offsets.rows;
    return read(plan_.slots.values(channel, side, chunk.index).data(), index,
                {first * spec.value.bytes, values * spec.value.bytes}, side, chunk);
  }
  // The first chunk of steps that resume holds far more than its own items. They come in several
  // copies, so that the steps can start on the first.
  const bool in_waves = chunk.index == 0 && plan_.analysis.resumes();
  for (Span rest = channels_.carry(channel, side, chunk, Role::upload); rest.size() != 0;) {
    const Span items{
        rest.first,
        in_waves ? std::min(rest.first + std::max(chunk.own(spec).end, rest.first / 4), rest.end)
                 : rest.end};
    read(channels_.bytes(channel, side, chunk, items).data(), index,
         rows_of(items, spec.item_bytes(), input.pitch), side, chunk);
    rest.first = items.end;
  }
}

void ChunkCopies::move(std::size_t channel, Side to, OpenChunk& chunk) {
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  const Slots& slots = plan_.slots;
  const auto copy = [&](auto address, std::uint64_t bytes) {
    if (bytes == 0) return;
    const bool up = to == Side::device;
    plan_.executor.submit(
        {{spec.name, chunk.index},
         CopyWork{plan_.stream(up ? Role::upload : Role::download, chunk.index),
                  {address(to), address(up ? Side::host : Side::device), bytes}}});
    chunk.bytes += bytes;
  };
  if (spec.ragged) {
    // The offsets are copied only if a stage or sink there reads them. An output takes only the
    // values, and the offsets can be larger than those.
    if (plan_.analysis.channels[channel].viewed[to]) {
      copy([&](Side side) { return slots.offsets(channel, side, chunk.index); },
           (spec.records(chunk.own(spec).size()) + 1) * sizeof(std::uint64_t));
    }
    copy([&](Side side) { return slots.values(channel, side, chunk.index).data(); },
         chunk.totals[channel].values * spec.value.bytes);
  } else {
    const Span items =
        channels_.carry(channel, to, chunk, to == Side::device ? Role::upload : Role::download);
    copy([&](Side side) { return channels_.bytes(channel, side, chunk, items).data(); },
         items.size() * spec.item_bytes());
  }
}

void ChunkCopies::store(std::size_t index, Side side, OpenChunk& chunk) {
  const OutputSpec& output = plan_.analysis.spec.outputs[index];
  const std::size_t channel = output.index;
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  Output& state = outputs_[index];
  const Region region = spec.ragged
                            ? Region{state.bytes, chunk.totals[channel].values * spec.value.bytes}
                            : rows_of(chunk.own(spec), spec.item_bytes(), output.pitch);
  std::byte* const from = spec.ragged
                              ? plan_.slots.values(channel, side, chunk.index).data()
                              : channels_.bytes(channel, side, chunk, chunk.own(spec)).data();
  const std::span bytes(from, region.bytes * region.rows);
  state.bytes = region.offset + extent(region);
  if (state.bytes > output.sink.bytes) {
    // The output is too small. A job of known length still runs to its end, so that the error can
    // name the whole size.
    if (plan_.analysis.items) return;
    throw_overflow(index, false);
  }

  if (output.kept && side == Side::device) {
    chunk.bytes += kept_.write(*output.kept, {region.offset, state.bytes}, from, chunk.index);
  } else if (output.sink.seekable) {
    if (output.sink.memory != nullptr &&
        from == static_cast<std::byte*>(output.sink.memory) + region.offset)
      return;
    plan_.transfers.write(endpoint_of(index), region,
                          plan_.near(from, side, Role::download, chunk.index),
                          {state.name, chunk.index});
    chunk.bytes += bytes.size();
  } else if (!bytes.empty()) {
    const auto write = [=, &writer = *state.endpoint.writer](std::uint32_t) {
      writer.write(region.offset, bytes);
    };
    plan_.executor.submit({{state.name, chunk.index},
                           HostWork{.workers = &plan_.thread_of(&output),
                                    .kind = Operation::Kind::sink,
                                    .run = write,
                                    .accesses = {reads(bytes)},
                                    .ordered = true,
                                    .bytes = bytes.size()}});
  }
}

void ChunkCopies::store_residents(Residents& residents) {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const OutputSpec& output = plan_.analysis.spec.outputs[i];
    if (output.on != On::resident) continue;
    const auto values = residents.gather(output.index);
    outputs_[i].bytes = values.size();
    plan_.transfers.write(endpoint_of(i), {.bytes = values.size()},
                          plan_.near(values.data(), Side::host, Role::upload, 0),
                          {outputs_[i].name});
  }
}

void ChunkCopies::throw_overflow(std::size_t index, bool final) const {
  const OutputSpec& output = plan_.analysis.spec.outputs[index];
  const std::uint64_t value = plan_.analysis.spec.channels[output.index].value.bytes;
  throw InputError(
      fmt::format("{} has room for {} values, but needs {}{}; enlarge it, or collect into a vector",
                  outputs_[index].name, output.sink.bytes / value, final ? "" : "at least ",
                  outputs_[index].bytes / value));
}

void ChunkCopies::check_room() const {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (outputs_[i].bytes > plan_.analysis.spec.outputs[i].sink.bytes) throw_overflow(i, true);
  }
}

std::vector<std::uint64_t> ChunkCopies::finish(std::uint64_t items) {
  const PipelineSpec& spec = plan_.analysis.spec;
  std::vector<std::uint64_t> bytes;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const OutputSpec& output = spec.outputs[i];
    const ChannelSpec* const channel =
        output.on == On::channel ? &spec.channels[output.index] : nullptr;
    const bool dense = channel != nullptr && !channel->ragged;
    bytes.push_back(dense ? channel->items_in(items) * channel->item_bytes() : outputs_[i].bytes);
  }
  FinishedSinks finished;
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    finished.add(spec.outputs[i].sink, outputs_[i].endpoint, bytes[i]);
  finished.commit();
  return bytes;
}

}  // namespace sluice::detail
