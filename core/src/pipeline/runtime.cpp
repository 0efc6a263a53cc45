#include <sluice/pipeline/runtime.hpp>

#include <fmt/core.h>

#include <sluice/error.hpp>

#include "pipeline/runnable.hpp"

namespace sluice {

Runtime::Runtime(const RuntimeOptions& options)
    : Runtime(Device::open({options.backend, options.devices, options.shuffle}), options.threads) {}

Runtime::Runtime(std::vector<Device> devices, std::optional<Count> threads) {
  if (threads && (*threads == 0 || *threads > most_threads)) {
    throw InputError(
        fmt::format("the runtime cannot have {} threads; make that 1 to {}, or leave it out",
                    std::uint64_t{*threads}, most_threads));
  }
  bool together =
      !devices.empty() && devices.size() == devices.front().context().backend().devices().size();
  for (std::size_t i = 0; together && i < devices.size(); ++i) {
    together = devices[i].index() == i && &devices[i].context() == &devices.front().context();
  }
  if (!together)
    throw InputError(
        "a runtime's devices must have been opened together; pass what Device::open returned");
  resources_ = std::make_shared<detail::Resources>(
      std::move(devices),
      threads ? std::optional(static_cast<std::uint32_t>(*threads)) : std::nullopt);
}

Plan Runtime::prepare(const Pipeline& job, const Schedule& schedule) {
  return prepare(job.spec(), schedule);
}

Plan Runtime::prepare(const detail::PipelineSpec& job, const Schedule& schedule) {
  return Plan(detail::plan_pipeline(resources_, job, schedule));
}

Plan Runtime::prepare(const TaskGraph& graph, const Schedule& schedule) {
  return Plan(detail::plan_graph(resources_, graph.spec(), schedule));
}

Result Runtime::run(const Pipeline& job, const Schedule& schedule, const RunOptions& options) {
  return prepare(job, schedule).run(options);
}

Result Runtime::run(const TaskGraph& graph, const Schedule& schedule, const RunOptions& options) {
  return prepare(graph, schedule).run(options);
}

const std::vector<Device>& Runtime::devices() const { return resources_->devices(); }

std::uint32_t Runtime::threads() const { return resources_->threads(); }

}  // namespace sluice
