#include "device/cpu/graph.hpp"

#include <algorithm>
#include <utility>

namespace sluice::detail {

CpuGraph::CpuGraph(BackendInterface& backend, std::vector<Node> nodes,
                   std::optional<std::uint64_t> seed)
    : backend_(backend), nodes_(std::move(nodes)) {
  if (seed) random_.emplace(*seed);
}

void CpuGraph::launch(StreamHandle stream) {
  // Each node gets a made-up time, at which it ends. Their lengths differ by orders of magnitude.
  std::vector<std::pair<std::uint64_t, std::size_t>> ends(nodes_.size());
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    std::uint64_t start = 0;
    for (const std::size_t before : nodes_[i].after) start = std::max(start, ends[before].first);
    ends[i] = {start + (random_ ? std::uint64_t{1} << (*random_)() % 12 : 0), i};
  }
  std::ranges::sort(ends);
  for (const auto& [end, index] : ends) {
    const auto& work = nodes_[index].work;
    const auto* const copy = std::get_if<Copy>(&work);
    copy != nullptr ? backend_.copy(stream, *copy)
                    : backend_.launch(stream, std::get<Kernel>(work));
  }
}

}  // namespace sluice::detail
