#include "pipeline/run/stages.hpp"

#include <sluice/error.hpp>

#include "graph/fingerprint.hpp"
#include "graph/task_errors.hpp"
#include "pipeline/run/source_buffer.hpp"
#include "pipeline/small_kernels.hpp"

namespace sluice::detail {

/// One stage on one chunk.
struct Stages::Call {
  Call(const PipelineAnalysis& analysis, std::size_t of, Span computed, std::uint64_t at_step = 0)
      : index(of),
        stage(analysis.spec.stages[of]),
        side(side_of(stage)),
        items(computed),
        step(at_step) {
    bindings.reserve(stage.uses.size());
    accesses.reserve(stage.uses.size());
  }

  std::size_t index;
  const StageSpec& stage;
  Side side;
  /// The job's items that it computes.
  Span items;
  std::uint64_t step;
  std::vector<Binding> bindings{};
  Accesses accesses{};
  bool serial = false;
  std::uint64_t link_up = 0;
  std::uint64_t link_down = 0;
  std::vector<SentInput> sent{};
};

Stages::Stages(PreparedPipeline& plan, const ChunkChannels& channels, Residents& residents)
    : plan_(plan), channels_(channels), residents_(residents) {
  for (const StageSpec& stage : plan.analysis.spec.stages) {
    if (stage.kind == StageSpec::Kind::sink)
      sinks_[&stage] = naming_errors({stage.name}, stage.open);
  }
}

void Stages::apply(std::size_t index, OpenChunk& chunk) {
  const PipelineSpec& spec = plan_.analysis.spec;
  const StageSpec& stage = spec.stages[index];
  if (stage.iterates) return take_step(index, chunk);
  const Side side = side_of(stage);
  Call call(plan_.analysis, index, chunk.with(plan_.analysis.reach[index]));
  for (const UseSpec& use : stage.uses) bind(use, chunk, call);
  submit(chunk, std::move(call));

  for (const UseSpec& use : stage.uses) {
    const std::size_t channel = use.id.index;
    if (use.on != On::channel || !use.writes || !spec.channels[channel].ragged) continue;
    if (side == Side::device) {
      const auto to =
          plan_.slots.in_slot(Side::host, chunk.index, plan_.footprint.channels[channel].total);
      const std::uint64_t* const total =
          plan_.slots.offsets(channel, side, chunk.index) +
          spec.channels[channel].records(chunk.own(spec.channels[channel]).size());
      submit_on(side, publish_kernel(reinterpret_cast<std::uint64_t*>(to.data()), total),
                chunk.index, plan_);
    }
    chunk.totals[channel].task = plan_.executor.next_id() - 1;
  }
}

void Stages::take_step(std::size_t index, OpenChunk& chunk) {
  const StageSpec& stage = plan_.analysis.spec.stages[index];
  const TimeSteps& steps = *plan_.analysis.steps[index];
  const Side side = side_of(stage);
  const std::size_t fed = stage.uses[steps.fed].id.index;
  const std::size_t result = stage.uses[steps.result].id.index;
  if (stage.steps == 0) {
    const Span items = channels_.span(result, chunk);
    return channels_.copy(channels_.bytes(result, side, chunk, items),
                          channels_.bytes(fed, side, chunk, items).data(), side, Role::compute,
                          {stage.name, chunk.index});
  }
  if (!chunk.steps) {
    for (const std::size_t between : steps.between)
      channels_.carry(between, side, chunk, Role::compute);
    chunk.steps.emplace(plan_.analysis, index, chunk.own(), chunk.known_length);
  }

  StepOrder& order = *chunk.steps;
  const std::uint64_t step = order.step();
  Call call(plan_.analysis, index, order.items(), stage.first_step + step);
  for (std::size_t i = 0; i < stage.uses.size(); ++i) {
    if (i == steps.fed) {
      bind_dense(stage.uses[i], step == 0 ? fed : steps.between[(step - 1) % 2], chunk, call);
    } else if (i == steps.result) {
      bind_dense(stage.uses[i], order.is_last() ? result : steps.between[step % 2], chunk, call);
    } else {
      bind(stage.uses[i], chunk, call);
    }
  }
  submit(chunk, std::move(call));
  order.is_last() ? chunk.steps.reset() : order.advance();
}

void Stages::bind(const UseSpec& use, const OpenChunk& chunk, Call& call) {
  const PipelineSpec& spec = plan_.analysis.spec;
  const std::size_t index = use.id.index;
  if (use.on == On::channel) {
    spec.channels[index].ragged ? bind_ragged(use, chunk, call)
                                : bind_dense(use, index, chunk, call);
  } else if (use.on == On::resource) {
    call.bindings.push_back({plan_.slots.resource(index, chunk.index)});
  } else {
    const auto bytes = residents_.bind(use, call.side, chunk.index);
    call.bindings.push_back({bytes.data(), bytes.size() / spec.residents[index].value.bytes});
    call.accesses.push_back({bytes.data(), bytes.size(), use.writes});
    call.serial = call.serial || (use.on == On::resident && use.writes);
  }
}

void Stages::bind_dense(const UseSpec& use, std::size_t channel, const OpenChunk& chunk,
                        Call& call) {
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  const auto at = [&](std::int64_t item) {
    return channels_.bytes(channel, call.side, chunk, {item, item}).data();
  };
  const Span viewed = call.items.at_rate(spec.every);
  Span touched = viewed;
  if (plan_.analysis.filled(call.index, use).any()) {
    const std::uint64_t period = plan_.analysis.stage_rates[call.index].period;
    const std::uint64_t padded = round_up(static_cast<std::uint64_t>(call.items.end), period);
    touched =
        Span{viewed.first, static_cast<std::int64_t>(spec.items_in(padded))}.widened(use.halo);
  }

  // The part of the halo that lies beyond the job's ends is filled just before each stage, since
  // two readers of one channel may have different edge rules.
  const auto items = static_cast<std::int64_t>(spec.items_in(chunk.known_length));
  const Span held = channels_.span(channel, chunk);
  for (const Span beyond : {Span{touched.first, 0}, Span{items, touched.end}}) {
    if (beyond.first >= beyond.end) continue;
    const Window window{at(held.first), held.first, held.end, spec.item_bytes(), items};
    submit_on(call.side, edge_kernel(window, beyond.first, beyond.end, use), chunk.index, plan_);
  }

  const Access access{at(touched.first), touched.size() * spec.item_bytes(), use.writes};
  call.bindings.push_back(
      {at(viewed.first), spec.width, viewed.size(), static_cast<std::uint64_t>(viewed.first)});
  call.accesses.push_back(access);
  const bool in_place =
      plan_.footprint.channels[channel].site[call.side].place.kind == Place::Kind::user_memory;
  if (in_place && plan_.runtime.context().recorder() != nullptr &&
      plan_.runtime.backend().memory_of(access.data, access.bytes) == Memory::pinned) {
    (use.writes ? call.link_down : call.link_up) += access.bytes;
    if (use.writes || call.side == Side::host) return;
    const std::uint64_t offset = static_cast<std::uint64_t>(touched.first) * spec.item_bytes();
    call.sent.push_back({spec.name, access.bytes,
                         fingerprint({.from = access.data, .bytes = access.bytes}, offset,
                                     plan_.runtime.backend().kind())});
  }
}

std::uint64_t Stages::capacity(std::size_t channel, const OpenChunk& chunk) const {
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  const ChannelAnalysis& analysis = plan_.analysis.channels[channel];
  const bool by_items =
      !analysis.input && analysis.producer != plan_.analysis.lead && !spec.per_value_of;
  return by_items ? spec.width * chunk.own(spec).size()
                  : plan_.footprint.channels[channel].capacity;
}

void Stages::bind_ragged(const UseSpec& use, const OpenChunk& chunk, Call& call) {
  const std::size_t channel = use.id.index;
  const auto values = plan_.slots.values(channel, call.side, chunk.index);
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  const std::uint64_t records = spec.records(call.items.at_rate(spec.every).size());
  const std::span offsets(plan_.slots.offsets(channel, call.side, chunk.index), records + 1);
  if (use.writes)
    submit_on(call.side, clear_total_kernel(offsets.data(), records), chunk.index, plan_);
  call.bindings.push_back({.data = values.data(),
                           .size = capacity(channel, chunk),
                           .items = records,
                           .offsets = offsets.data()});
  call.accesses.push_back({values.data(), values.size(), use.writes});
  call.accesses.push_back({offsets.data(), offsets.size_bytes(), use.writes});
}

void Stages::submit(const OpenChunk& chunk, Call&& call) {
  const StageSpec& stage = call.stage;
  const Span span = call.items.at_rate(plan_.analysis.stage_rates[call.index].every);
  const Cost cost = cost_of(stage, static_cast<double>(span.size()));
  auto invoke = [index = chunk.index, span, step = call.step, bindings = std::move(call.bindings)](
                    const auto& body, CudaStream stream) {
    Chunk view(index, static_cast<std::uint64_t>(span.first), span.size(), stream,
               thread_stop_token(), step);
    body(view, bindings.data());
  };

  Label label{stage.name, chunk.index};
  if (call.side == Side::device) {
    Kernel kernel{.name = stage.name, .accesses = std::move(call.accesses), .cost = cost};
    kernel.allows_cuda_graph =
        stage.allows_cuda_graph && std::ranges::count(stage.uses, On::resource, &UseSpec::on) == 0;
    if (plan_.runtime.backend().kind() == Backend::cuda) {
      kernel.on_gpu = [&stage, invoke = std::move(invoke)](CudaStream stream) {
        invoke(stage.on_gpu, stream);
      };
    } else {
      kernel.on_cpu = [&stage, invoke] { invoke(stage.on_cpu, nullptr); };
    }
    plan_.executor.submit(
        {std::move(label), KernelWork{plan_.stream(Role::compute, chunk.index), std::move(kernel),
                                      stage.per_thread_default, call.serial, call.link_up,
                                      call.link_down, std::move(call.sent), stage.trusted}});
    return;
  }

  HostWork work{.accesses = std::move(call.accesses), .serial = call.serial, .cost = cost};
  for (const Access& access : work.accesses) work.bytes += access.bytes;
  if (stage.kind == StageSpec::Kind::sink) {
    work.workers = &plan_.thread_of(&stage);
    work.kind = Operation::Kind::sink;
    work.ordered = true;
    work.run = [&sink = sinks_[&stage], invoke](std::uint32_t) { invoke(sink.call, nullptr); };
  } else {
    work.workers = &plan_.runtime.on(plan_.slots.device_of(chunk.index)).workers;
    work.run = [&stage, invoke](std::uint32_t) { invoke(stage.on_cpu, nullptr); };
  }
  plan_.executor.submit({std::move(label), std::move(work)});
}

bool Stages::count(std::size_t channel, OpenChunk& chunk) {
  auto& [task, values] = chunk.totals[channel];
  if (!plan_.executor.ended(task)) return false;
  const ChannelAnalysis& analysis = plan_.analysis.channels[channel];
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  values = analysis.home == Side::host
               ? plan_.slots.offsets(channel, Side::host,
                                     chunk.index)[spec.records(chunk.own(spec).size())]
               : *reinterpret_cast<const std::uint64_t*>(
                     plan_.slots
                         .in_slot(Side::host, chunk.index, plan_.footprint.channels[channel].total)
                         .data());

  const std::uint64_t room = capacity(channel, chunk);
  if (values <= room) return true;
  InputError error = overflow_of(spec, values, room);
  locate(error, plan_.analysis.spec.stages[*analysis.producer].name, chunk.index);
  throw InputError(error);
}

void Stages::finish() {
  for (const auto& [stage, sink] : sinks_) {
    if (sink.finish) naming_errors({stage->name}, sink.finish);
  }
}

}  // namespace sluice::detail
