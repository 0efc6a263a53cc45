#include "pipeline/analyse/rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <sluice/error.hpp>

namespace sluice::detail {
namespace {

/// Keeps a chunk of the least size, and sums of such, far from overflow.
constexpr std::uint64_t most_period = std::uint64_t{1} << 40;

std::size_t first_channel(const StageSpec& stage, bool written) {
  const auto found = std::ranges::find_if(stage.uses, [&](const UseSpec& use) {
    return use.on == On::channel && use.writes == written;
  });
  return static_cast<std::size_t>(found - stage.uses.begin());
}

bool comes_from_outside(const PipelineSpec& spec, std::size_t channel) {
  const auto fills_it = [&](const StageSpec& stage) {
    return stage.kind == StageSpec::Kind::source &&
           std::ranges::any_of(stage.uses,
                               [&](const UseSpec& use) { return use.id.index == channel; });
  };
  return std::ranges::count(spec.inputs, channel, &InputSpec::channel) != 0 ||
         std::ranges::any_of(spec.stages, fills_it);
}

void hand_on_padding(const StageSpec& stage, std::vector<std::uint64_t>& padded_to) {
  std::uint64_t of_reads = 1;
  for (const UseSpec& use : stage.uses) {
    if (use.on == On::channel && !use.writes)
      of_reads = std::lcm(of_reads, padded_to[use.id.index]);
  }
  for (const UseSpec& use : stage.uses) {
    if (use.on == On::channel && use.writes)
      padded_to[use.id.index] = std::lcm(of_reads, padded_to[use.id.index]);
  }
}

}  // namespace

JobRates::JobRates(const PipelineSpec& spec) {
  for (const ChannelSpec& channel : spec.channels) {
    const std::uint64_t factor = channel.every / std::gcd(period, channel.every);
    if (factor > most_period / period) {
      throw InputError(fmt::format(
          "with \"{}\", which has an item for every {} of the job's, the rates have no common "
          "multiple up to 2^40; choose rates that share more factors",
          channel.name, channel.every));
    }
    period *= factor;
  }
  bool pads_all = false;
  for (std::size_t i = 0; i < spec.channels.size(); ++i) {
    const ChannelSpec& channel = spec.channels[i];
    drops = drops || channel.tail == Tail::drop;
    pads_all = pads_all || (channel.tail == Tail::pad && comes_from_outside(spec, i));
    padded_to.push_back(channel.tail == Tail::pad ? channel.every : 1);
  }
  if (pads_all) std::ranges::fill(padded_to, period);
  for (const StageSpec& stage : spec.stages) hand_on_padding(stage, padded_to);
  pads = !drops && std::ranges::any_of(padded_to, [](std::uint64_t to) { return to > 1; });
}

void JobRates::check_length(const PipelineSpec& spec, std::uint64_t length) const {
  // Later channels lie between time steps, and have the rate of a stage's result.
  for (std::size_t i = 0; i < padded_to.size(); ++i) {
    const ChannelSpec& channel = spec.channels[i];
    if (length % channel.every == 0 || round_up(length, padded_to[i]) % channel.every == 0)
      continue;
    throw InputError(fmt::format(
        "the job has {} items, but \"{}\" has one for every {}, which leaves {} over; give the "
        "input .tail = Tail::drop or Tail::pad",
        length, channel.name, channel.every, length % channel.every));
  }
}

StageRates::StageRates(const PipelineSpec& spec, const StageSpec& stage) {
  for (const UseSpec& use : stage.uses) {
    if (use.on == On::channel) period = std::lcm(period, spec.channels[use.id.index].every);
  }
  const std::size_t written = first_written(stage);
  const std::size_t counted = written < stage.uses.size() ? written : first_read(stage);
  if (counted < stage.uses.size()) every = spec.channels[stage.uses[counted].id.index].every;
  const std::uint64_t own = checked_product(stage.granule, every, "the granule");
  granule = checked_product(own, period / std::gcd(own, period), "the granule");
}

std::size_t first_read(const StageSpec& stage) { return first_channel(stage, false); }

std::size_t first_written(const StageSpec& stage) { return first_channel(stage, true); }

}  // namespace sluice::detail
