#include "pipeline/analyse/kept_uses.hpp"

#include <algorithm>

namespace sluice::detail {

std::vector<KeptUse> kept_uses(const PipelineAnalysis& analysis,
                               const std::vector<bool>& overwritten) {
  const PipelineSpec& spec = analysis.spec;
  std::vector<KeptUse> uses;
  const auto of = [&](const std::shared_ptr<KeptArray>& array) -> KeptUse& {
    const auto found = std::ranges::find(uses, array, &KeptUse::array);
    return found != uses.end() ? *found : uses.emplace_back(KeptUse{array});
  };
  const auto read = [&](const std::shared_ptr<KeptArray>& array, BySide<bool> on) -> KeptUse& {
    KeptUse& kept = of(array);
    kept.use.reads_on_device = kept.use.reads_on_device || on.device;
    kept.use.reads_at_home = kept.use.reads_at_home || on.host;
    return kept;
  };

  for (const OutputSpec& output : spec.outputs) {
    if (!output.kept) continue;
    KeptUse& kept = of(output.kept);
    const bool on_device = output.on == On::channel && analysis.output_side(output) == Side::device;
    (on_device ? kept.use.writes_on_device : kept.use.writes_at_home) = true;
    if (on_device) kept.channel = output.index;
  }
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    const InputSpec& input = spec.inputs[i];
    if (!input.kept) continue;
    KeptUse& kept = read(input.kept, analysis.channels[input.channel].on);
    if (analysis.channels[input.channel].on.device) kept.channel = input.channel;
    // An output that names the home's memory, and not the array, leaves the device's part behind.
    if (overwritten[i] && !kept.use.writes()) kept.use.writes_at_home = true;
  }
  for (std::size_t i = 0; i < spec.residents.size(); ++i) {
    const BySide<bool> on = analysis.residents[i].on;
    if (!spec.residents[i].kept || !(on.device || on.host)) continue;
    KeptUse& kept = read(spec.residents[i].kept, on);
    kept.table = kept.table || on.device;
  }
  return uses;
}

}  // namespace sluice::detail
