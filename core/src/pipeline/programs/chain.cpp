#include <sluice/pipeline/chain.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include <sluice/error.hpp>

#include "pipeline/prepare/budget.hpp"
#include "pipeline/programs/split_rows.hpp"
#include "pipeline/programs/waiting_array.hpp"

namespace sluice {
namespace {

/// Neighbouring links that share a pipeline, or one link that cannot.
using Stretch = std::span<const Program>;

void check_links(const std::vector<Program>& links) {
  if (links.empty()) throw InputError("a chain has no links; give it at least one");
  for (const Program& link : links) {
    if (!link.prepare && !link.link.add)
      throw InputError(
          fmt::format("program \"{}\" has nothing to run; set prepare or link", link.name));
    if (link.link.add && (link.inputs.empty() || link.outputs.size() != 1)) {
      throw InputError(fmt::format(
          "program \"{}\" has a link, so it needs an input and just one output; declare those",
          link.name));
    }
    if (&link == &links.front()) continue;
    const Program& before = *(&link - 1);
    if (link.inputs.size() == 1 && link.inputs == before.outputs && !link.inputs.front().ragged)
      continue;
    throw InputError(fmt::format(
        "\"{}\" cannot follow \"{}\" in a chain; its one input must be the other's one output, and "
        "of a known length",
        link.name, before.name));
  }
}

std::vector<Stretch> stretches_of(const std::vector<Program>& links) {
  std::vector<Stretch> stretches;
  bool stateful = false;
  for (const Program& one : links) {
    const bool joins = !stretches.empty() && stretches.back().back().link.add && one.link.add &&
                       !(stateful && one.link.has_halo);
    if (joins) {
      stretches.back() = {stretches.back().data(), &one + 1};
    } else {
      stretches.emplace_back(&one, 1);
    }
    stateful = (joins && stateful) || one.link.stateful;
  }
  return stretches;
}

/// Plans hold their memory from when they are prepared, so those of one chain share its budgets.
template <class Prepare>
Steps with_shared_budgets(Schedule schedule, std::uint64_t sharers, Prepare prepare) {
  for (auto* budget : {&schedule.device_memory, &schedule.pinned_memory}) {
    if (*budget) *budget = **budget / sharers;
  }
  try {
    return prepare(schedule);
  } catch (const detail::BudgetError& error) {
    if (sharers == 1 || (!schedule.device_memory && !schedule.pinned_memory)) throw;
    throw InputError(fmt::format("{} (the chain's passes share each budget)", error.what()));
  }
}

/// An array for the result of each stretch but the last. Together they take at most `device_room`
/// on the device, and `schedule` loses that from its budget.
std::vector<detail::WaitingArray> waiting_arrays(const std::vector<Stretch>& stretches,
                                                 std::uint64_t device_room, const Runtime& runtime,
                                                 Schedule& schedule, const Ports& ports) {
  std::vector<detail::WaitingArray> arrays;
  for (const Stretch& stretch : std::span(stretches).first(stretches.size() - 1)) {
    const Program& last = stretch.back();
    arrays.emplace_back("result of " + last.name, last.outputs.front().bytes(), runtime,
                        device_room, ports);
    device_room -= arrays.back().device_bytes;
    if (schedule.device_memory)
      schedule.device_memory = *schedule.device_memory - arrays.back().device_bytes;
  }
  return arrays;
}

/// The width of a stretch's channels. One schedule serves all stretches, so a chunk that counts
/// values is turned into rows for a stretch that needs those.
std::uint64_t width_for(Stretch stretch, bool is_whole_chain, Schedule& schedule) {
  const Array& array = stretch.front().inputs.front();
  if (std::ranges::none_of(stretch, [](const Program& one) { return one.link.has_halo; }))
    return detail::settle_width(array, schedule);
  const std::uint64_t width = std::max<std::uint64_t>(array.width(), 1);
  if (!is_whole_chain && std::exchange(schedule.split_rows, {}) == true && schedule.chunk)
    schedule.chunk = divide_up(*schedule.chunk, width);
  return width;
}

template <class PrepareStretch>
Steps prepare_stretches(const std::vector<Stretch>& stretches, std::uint64_t device_room,
                        Runtime& runtime, Schedule schedule, const Ports& ports,
                        PrepareStretch prepare) {
  const auto waiting = waiting_arrays(stretches, device_room, runtime, schedule, ports);
  return with_shared_budgets(schedule, stretches.size(), [&](const Schedule& share) {
    Steps steps;
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      const Ports own{i == 0 ? ports.inputs : std::vector{waiting[i - 1].source},
                      i == waiting.size() ? ports.outputs : std::vector{waiting[i].sink}};
      for (Step& step : prepare(stretches[i], share, own)) {
        for (const detail::WaitingArray& array : waiting) step.keep_alive(array.owner);
        steps.push_back(std::move(step));
      }
    }
    return steps;
  });
}

void run_references(const std::vector<Program>& links, const Ports& ports) {
  Ports now{ports.inputs};
  std::vector<std::byte> read;
  for (const Program& link : std::span(links).first(links.size() - 1)) {
    std::vector<std::byte> written(link.outputs.front().bytes());
    now.outputs = {write_memory(written)};
    link.reference(now);
    read = std::move(written);
    now.inputs = {read_memory(read)};
  }
  links.back().reference({now.inputs, ports.outputs});
}

/// A later link can magnify an earlier one's rounding without bound, as a threshold does.
bool has_usable_references(const std::vector<Program>& links) {
  return std::ranges::all_of(links, [&](const Program& link) {
    return link.reference && (link.tolerance == 0 || &link == &links.back());
  });
}

}  // namespace

ChainBuilder::ChainBuilder(Runtime& runtime, const Schedule& schedule, Ports ports,
                           std::uint64_t width)
    : runtime_(runtime), schedule_(schedule), ports_(std::move(ports)), width_(width) {
  parts_.emplace_back(Pipeline());
}

void ChainBuilder::begin_pass(TaskGraph between, Pipeline next) {
  parts_.emplace_back(std::move(between));
  parts_.emplace_back(std::move(next));
}

detail::Id ChainBuilder::result_of_type(Type type) {
  const detail::ChannelSpec& channel =
      job().spec().channels.at(detail::index_in(job().spec(), *result_));
  if (channel.value.type == type) return *result_;
  throw InputError(
      fmt::format("a link takes \"{}\" as {}, but that is {}; declare each link's arrays as its "
                  "stages have them",
                  channel.name, to_string(type), to_string(channel.value.type)));
}

Steps ChainBuilder::prepare() {
  if (!write_) throw InputError("a link has no result; call ChainBuilder::output");
  write_(job(), ports_.outputs.at(0));
  return with_shared_budgets(schedule_, parts_.size() / 2 + 1, [&](const Schedule& share) {
    Steps steps;
    for (const auto& part : parts_) {
      const auto* const pass = std::get_if<Pipeline>(&part);
      steps.emplace_back(pass != nullptr ? runtime_.prepare(*pass, share)
                                         : runtime_.prepare(std::get<TaskGraph>(part)));
    }
    return steps;
  });
}

Program chain_programs(std::vector<Program> links) {
  check_links(links);
  Program whole = links.front();
  if (links.size() == 1 && whole.prepare) return whole;
  const auto all = std::make_shared<const std::vector<Program>>(std::move(links));
  for (const Program& link : std::span(*all).subspan(1)) {
    whole.name += "," + link.name;
    whole.outputs = link.outputs;
    whole.tolerance = std::max(whole.tolerance, link.tolerance);
    whole.shares_only_residents = false;
    whole.link = {};
  }
  whole.reference = {};
  if (has_usable_references(*all))
    whole.reference = [all](const Ports& ports) { run_references(*all, ports); };

  whole.prepare = [all](Runtime& runtime, const Schedule& schedule, const Ports& ports) {
    const std::vector<Stretch> stretches = stretches_of(*all);
    const auto prepare = [&](Stretch stretch, Schedule share, const Ports& own) {
      if (!stretch.front().link.add) return stretch.front().prepare(runtime, share, own);
      const std::uint64_t width = width_for(stretch, stretches.size() == 1, share);
      ChainBuilder built(runtime, share, own, width);
      for (const Program& one : stretch) one.link.add(built);
      return built.prepare();
    };
    if (stretches.size() == 1) return prepare(stretches.front(), schedule, ports);
    // With no budget, `compare` must still be able to prepare its several schedules at once.
    const std::uint64_t room =
        schedule.device_memory ? *schedule.device_memory / 2 : runtime.device().free_memory() / 4;
    try {
      return prepare_stretches(stretches, room, runtime, schedule, ports, prepare);
    } catch (const InputError&) {
      // The passes may need the room that the results took.
      return prepare_stretches(stretches, 0, runtime, schedule, ports, prepare);
    }
  };
  return whole;
}

}  // namespace sluice
