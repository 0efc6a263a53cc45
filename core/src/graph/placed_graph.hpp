#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <sluice/graph/task_graph.hpp>

#include "graph/cuda_graph_cache.hpp"
#include "graph/placement.hpp"
#include "graph/transfer/transfers.hpp"

namespace sluice::detail {

/// A task graph whose tasks have their streams.
class PlacedGraph {
 public:
  struct Options {
    Layout layout;
    std::uint64_t streams;
    bool staging;
    std::uint64_t pinned_budget;
    std::optional<bool> cuda_graph;
  };

  /// Throws `InputError` for a task that cannot run, or a ring that cannot fit.
  PlacedGraph(GraphSpec spec, const Options& options, ExecutionState& execution);

  struct Outcome {
    std::vector<std::uint64_t> sink_bytes;
    bool by_cuda_graph;
  };

  /// Calls `progress(tasks, bytes)`, if there is one, now and then with what has ended.
  Outcome run(const std::stop_source& stop,
              const std::function<void(std::uint64_t, std::uint64_t)>& progress);

  std::uint64_t tasks() const { return spec_.nodes.size(); }
  std::uint32_t devices() const { return devices_; }
  std::uint64_t ring_bytes() const { return rings_.bytes() * devices_; }
  /// How many tasks there are of each kind.
  std::vector<std::string> describe() const;

 private:
  struct Route {
    /// Unset for a host task.
    std::optional<Role> role;
    /// A chain is a line of tasks that each depend on the one before. It takes the place of a
    /// chunk, and so has one stream under the layouts that give each chunk a stream.
    std::uint64_t chain = 0;
    std::uint64_t bytes = 0;
    /// A copy's two sides, as `Transfers` takes them. The far side is the target of a download, and
    /// the source of any other copy. The near side is the other one.
    Endpoint far{};
    bool near_on_device = true;
  };
  struct Endpoints;

  RingSizes find_routes(const Options& options);
  void submit(std::size_t index, const Endpoints& endpoints);

  const GraphSpec spec_;
  ExecutionState& execution_;
  std::uint32_t devices_ = 1;
  std::vector<Route> routes_;
  const RingSizes rings_;
  const Placement placement_;
  Executor executor_;
  Transfers transfers_;
  CudaGraphCache cuda_graph_;
};

}  // namespace sluice::detail
