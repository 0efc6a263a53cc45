#include "pipeline/analyse/kept_uses.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

KeptUse& use_of(const std::shared_ptr<KeptArray>& array, std::vector<KeptUse>& uses) {
  const auto found = std::ranges::find(uses, array, &KeptUse::array);
  return found != uses.end() ? *found : uses.emplace_back(KeptUse{array});
}

void add_read(KeptArray::Use& use, BySide<bool> on, ByteRange range) {
  use.read = use.reads() ? ByteRange{std::min(use.read.first, range.first),
                                     std::max(use.read.end, range.end)}
                         : range;
  use.reads_on_device = use.reads_on_device || on.device;
  use.reads_at_home = use.reads_at_home || on.host;
}

}  // namespace

ByteRange bytes_of_run(const PipelineAnalysis& analysis, std::size_t channel, Reach halo) {
  if (analysis.items == 0U) return {};
  const ChannelSpec& spec = analysis.spec.channels[channel];
  const std::uint64_t first = spec.items_in(analysis.first);
  const std::uint64_t end = spec.items_in(analysis.first + *analysis.items);
  return {(first - std::min(first, halo.before)) * spec.item_bytes(),
          std::min(end + halo.after, spec.items_in(*analysis.length)) * spec.item_bytes()};
}

std::vector<KeptUse> kept_uses(const PipelineAnalysis& analysis,
                               const std::vector<bool>& overwritten) {
  const PipelineSpec& spec = analysis.spec;
  std::vector<KeptUse> uses;
  for (const OutputSpec& output : spec.outputs) {
    if (!output.kept) continue;
    KeptUse& kept = use_of(output.kept, uses);
    const bool on_device = output.on == On::channel && analysis.output_side(output) == Side::device;
    (on_device ? kept.use.writes_on_device : kept.use.writes_at_home) = true;
    kept.use.written = output.on == On::channel ? bytes_of_run(analysis, output.index, {})
                                                : ByteRange{0, output.kept->bytes()};
    if (on_device) kept.channel = output.index;
  }
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    const InputSpec& input = spec.inputs[i];
    if (!input.kept) continue;
    const ChannelAnalysis& channel = analysis.channels[input.channel];
    KeptUse& kept = use_of(input.kept, uses);
    add_read(kept.use, channel.on,
             spec.channels[input.channel].ragged
                 ? ByteRange{0, input.kept->bytes()}
                 : bytes_of_run(analysis, input.channel, channel.need));
    if (channel.on.device) kept.channel = input.channel;
    // An output that names the home's memory, and not the array, leaves the device's part behind.
    if (overwritten[i] && !kept.use.writes()) {
      kept.use.writes_at_home = kept.overwritten = true;
      kept.use.written = bytes_of_run(analysis, input.channel, {});
    }
  }
  for (std::size_t i = 0; i < spec.residents.size(); ++i) {
    const BySide<bool> on = analysis.residents[i].on;
    if (!spec.residents[i].kept || !(on.device || on.host)) continue;
    KeptUse& kept = use_of(spec.residents[i].kept, uses);
    add_read(kept.use, on, {0, kept.array->bytes()});
    kept.table = kept.table || on.device;
  }
  std::partition(uses.begin(), uses.end(), [](const KeptUse& kept) { return kept.use.reads(); });
  return uses;
}

}  // namespace sluice::detail
