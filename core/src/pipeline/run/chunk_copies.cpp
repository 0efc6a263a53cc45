#include "pipeline/run/chunk_copies.hpp"

#include <fmt/format.h>

#include <sluice/error.hpp>

#include "pipeline/analyse/lengths.hpp"

namespace sluice::detail {
namespace {

Region rows_of(Span items, std::uint64_t item_bytes, std::uint64_t pitch) {
  return {static_cast<std::uint64_t>(items.first) * (pitch != 0 ? pitch : item_bytes), item_bytes,
          items.size(), pitch};
}

}  // namespace

ChunkCopies::ChunkCopies(PreparedPipeline& plan, Executor& executor, const ChunkChannels& channels)
    : plan_(plan), executor_(executor), channels_(channels) {
  const PipelineSpec& spec = plan.analysis.spec;
  BackendInterface& backend = plan.runtime.backend();
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    const InputSpec& input = spec.inputs[i];
    inputs_.push_back({open(input.source, plan.memory.inputs[i]),
                       endpoint_at(backend, input.offsets.data(), input.offsets.size_bytes())});
  }
  for (std::size_t i = 0; i < spec.outputs.size(); ++i) {
    outputs_.push_back(
        {name_of(spec, spec.outputs[i]), open(spec.outputs[i].sink, plan.memory.outputs[i])});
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

void ChunkCopies::load(std::size_t index, Side side, OpenChunk& chunk) {
  const InputSpec& input = plan_.analysis.spec.inputs[index];
  const std::size_t channel = input.channel;
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  const auto read = [&](void* to, const Endpoint& from, const Region& region) {
    plan_.transfers.read(plan_.near(to, side, Role::upload, chunk.index), from, region,
                         {spec.name, chunk.index});
    chunk.bytes += region.bytes * region.rows;
  };
  if (spec.ragged) {
    const std::uint64_t first = input.offsets[chunk.first];
    const std::uint64_t values = chunk.totals[channel].values = input.offsets[chunk.end] - first;
    read(plan_.slots.offsets(channel, side, chunk.index), inputs_[index].offsets,
         rows_of(chunk.own().widened({0, 1}), sizeof(std::uint64_t), 0));
    read(plan_.slots.values(channel, side, chunk.index).data(), inputs_[index].values,
         {first * spec.value.bytes, values * spec.value.bytes});
  } else {
    const Span items = channels_.span(channel, chunk);
    read(channels_.bytes(channel, side, chunk, items).data(), inputs_[index].values,
         rows_of(items, spec.item_bytes(), input.pitch));
  }
}

void ChunkCopies::move(std::size_t channel, Side to, OpenChunk& chunk) {
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  const Slots& slots = plan_.slots;
  const auto copy = [&](auto address, std::uint64_t bytes) {
    if (bytes == 0) return;
    const bool up = to == Side::device;
    executor_.submit({{spec.name, chunk.index},
                      CopyWork{plan_.stream(up ? Role::upload : Role::download, chunk.index),
                               {address(to), address(up ? Side::host : Side::device), bytes}}});
    chunk.bytes += bytes;
  };
  if (spec.ragged) {
    // The offsets are copied only if a stage or sink there reads them. An output takes only the
    // values, and the offsets can be larger than those.
    if (plan_.analysis.channels[channel].viewed[to]) {
      copy([&](Side side) { return slots.offsets(channel, side, chunk.index); },
           (spec.records(chunk.own().size()) + 1) * sizeof(std::uint64_t));
    }
    copy([&](Side side) { return slots.values(channel, side, chunk.index).data(); },
         chunk.totals[channel].values * spec.value.bytes);
  } else {
    const Span items = channels_.span(channel, chunk);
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
                            : rows_of(chunk.own(), spec.item_bytes(), output.pitch);
  std::byte* const from = spec.ragged ? plan_.slots.values(channel, side, chunk.index).data()
                                      : channels_.bytes(channel, side, chunk, chunk.own()).data();
  const std::span bytes(from, region.bytes * region.rows);
  state.bytes = region.offset + extent(region);
  if (state.bytes > output.sink.bytes) {
    // The output is too small. A job of known length still runs to its end, so that the error can
    // name the whole size.
    if (plan_.analysis.items) return;
    throw_overflow(index, false);
  }

  if (output.sink.seekable) {
    plan_.transfers.write(state.endpoint, region,
                          plan_.near(from, side, Role::download, chunk.index),
                          {state.name, chunk.index});
    chunk.bytes += bytes.size();
  } else if (!bytes.empty()) {
    const auto write = [=, &writer = *state.endpoint.writer](std::uint32_t) {
      writer.write(region.offset, bytes);
    };
    executor_.submit({{state.name, chunk.index},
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
    plan_.transfers.write(outputs_[i].endpoint, {.bytes = values.size()},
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
    const bool dense = output.on == On::channel && !spec.channels[output.index].ragged;
    bytes.push_back(dense ? items * spec.channels[output.index].item_bytes() : outputs_[i].bytes);
  }
  FinishedSinks finished;
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    finished.add(spec.outputs[i].sink, outputs_[i].endpoint, bytes[i]);
  finished.commit();
  return bytes;
}

}  // namespace sluice::detail
