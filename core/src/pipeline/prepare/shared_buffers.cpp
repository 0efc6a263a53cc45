#include "pipeline/prepare/shared_buffers.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace sluice::detail {
namespace {

/// When a channel holds values, by the index of the stage that runs then.
struct Life {
  std::size_t channel;
  /// -1 for inputs and sources, which come before all stages.
  std::int64_t first;
  std::int64_t last;
  /// Whether a copy fills or empties it. Two such channels never share, or a slot's next upload
  /// would have to wait for its last download.
  bool copied;
  std::uint64_t item_bytes;
};

struct Group {
  std::vector<std::size_t> channels;
  std::int64_t last;
  bool copied;
  std::uint64_t item_bytes;
};

bool is_from_source(const PipelineAnalysis& analysis, const ChannelAnalysis& channel) {
  return channel.producer &&
         analysis.spec.stages[*channel.producer].kind == StageSpec::Kind::source;
}

Life life_of(const PipelineAnalysis& analysis, std::size_t index) {
  const ChannelAnalysis& channel = analysis.channels[index];
  const bool arrives = channel.input || is_from_source(analysis, channel);
  const bool leaves = channel.last_reader == analysis.spec.stages.size();
  return {index, arrives ? -1 : static_cast<std::int64_t>(*channel.producer),
          static_cast<std::int64_t>(channel.last_reader),
          arrives || leaves || (channel.on.device && channel.on.host),
          analysis.spec.channels[index].item_bytes()};
}

}  // namespace

std::vector<std::vector<std::size_t>> share_buffers(const PipelineAnalysis& analysis, Side side,
                                                    const std::vector<Place>& places) {
  std::vector<std::vector<std::size_t>> buffers;
  std::vector<Life> lives;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const ChannelAnalysis& channel = analysis.channels[i];
    if (places[i].buffered == Place::Buffered::none || channel.resumed) continue;
    // The next chunk takes its halo from the buffer of a carried channel or of a source.
    const bool outlives_chunk =
        places[i].carried || (side == Side::host && is_from_source(analysis, channel));
    if (outlives_chunk || places[i].kind != Place::Kind::slot) {
      buffers.push_back({i});
    } else {
      lives.push_back(life_of(analysis, i));
    }
  }

  // In order of birth, each channel joins the free group that is closest to it in size.
  std::ranges::sort(lives, {},
                    [](const Life& life) { return std::pair(life.first, life.channel); });
  std::vector<Group> groups;
  for (const Life& life : lives) {
    const auto misfit = [&](const Group& group) {
      const auto [less, more] = std::minmax(group.item_bytes, life.item_bytes);
      return more - less;
    };
    Group* best = nullptr;
    for (Group& group : groups) {
      const bool free = group.last < life.first && !(group.copied && life.copied);
      if (free && (best == nullptr || misfit(group) < misfit(*best))) best = &group;
    }
    if (best == nullptr) best = &groups.emplace_back();
    best->channels.push_back(life.channel);
    best->last = life.last;
    best->copied = best->copied || life.copied;
    best->item_bytes = std::max(best->item_bytes, life.item_bytes);
  }
  for (Group& group : groups) buffers.push_back(std::move(group.channels));
  return buffers;
}

}  // namespace sluice::detail
