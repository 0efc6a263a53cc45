#include "pipeline/analyse/places.hpp"

namespace sluice::detail {

Place place_of(const PipelineAnalysis& analysis, const UserMemory& memory, std::size_t index,
               Side side, bool zero_copy) {
  const ChannelAnalysis& channel = analysis.channels[index];
  if (!channel.on[side]) return {};
  const Place slot{Place::Kind::slot};
  if (analysis.spec.channels[index].ragged || channel.room.any() || memory.shared[index])
    return slot;
  const auto reachable = [&](std::optional<Memory> kind, const void* data, std::uint64_t pitch) {
    if (!kind || pitch != 0) return false;
    if (side == Side::host) return kind == Memory::pageable || kind == Memory::pinned;
    const bool may = kind == Memory::device
                         ? channel.trusted && memory.backend.devices().size() == 1
                         : kind == Memory::pinned && channel.elementwise && zero_copy;
    return may && memory.backend.kernels_reach(data);
  };

  if (channel.input) {
    const InputSpec& input = analysis.spec.inputs[*channel.input];
    if (!reachable(memory.inputs[*channel.input], input.source.memory, input.pitch)) return slot;
    return {Place::Kind::user_memory,
            static_cast<std::byte*>(const_cast<void*>(input.source.memory))};
  }
  // An output is not written in place in a job with a lead, since it may turn out too short.
  if (analysis.lead || (channel.on.device && channel.on.host) || channel.readers != 1) return slot;
  for (std::size_t i = 0; i < memory.outputs.size(); ++i) {
    const OutputSpec& output = analysis.spec.outputs[i];
    if (output.on == On::channel && output.index == index &&
        reachable(memory.outputs[i], output.sink.memory, output.pitch)) {
      return {Place::Kind::user_memory, static_cast<std::byte*>(output.sink.memory)};
    }
  }
  return slot;
}

}  // namespace sluice::detail
