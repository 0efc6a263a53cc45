#include <sluice/pipeline/runtime.hpp>

#include <fmt/format.h>

#include <sluice/error.hpp>
#include <sluice/model/probe.hpp>
#include <sluice/pipeline/team.hpp>

#include "pipeline/runnable.hpp"

namespace sluice {
namespace {

std::vector<Device> open_devices(const RuntimeOptions& options) {
  DeviceOptions wanted{options.backend, options.devices, options.shuffle};
  if (!options.team) return Device::open(wanted);
  std::vector<Device> devices;
  options.team->together([&] {
    if (wanted.devices.empty() && wanted.backend != Backend::cpu && Device::gpus() > 0)
      wanted.devices = {static_cast<int>(options.team->place.local_rank) % Device::gpus()};
    devices = Device::open(wanted);
  });
  return devices;
}

}  // namespace

Runtime::Runtime(const RuntimeOptions& options)
    : Runtime(open_devices(options), options.threads, options.profile) {
  team_ = options.team;
}

Runtime::Runtime(std::vector<Device> devices, std::optional<Count> threads,
                 const std::optional<Profile>& profile) {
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
  Profile rates = profile ? *profile : closest_profile(devices.front());
  rates.check();
  state_ = std::make_shared<detail::RuntimeState>(
      std::move(devices),
      threads ? std::optional(static_cast<std::uint32_t>(*threads)) : std::nullopt,
      std::move(rates));
}

Plan Runtime::prepare(const Pipeline& job, const Schedule& schedule) {
  return prepare(job.spec(), schedule);
}

Plan Runtime::prepare(const detail::PipelineSpec& job, const Schedule& schedule) {
  if (team_) return Plan(detail::prepare_share(team_, state_, job, schedule));
  return Plan(detail::prepare_pipeline(state_, job, schedule));
}

Plan Runtime::prepare(const TaskGraph& graph, const Schedule& schedule) {
  if (team_) {
    throw InputError(
        "the job has a global step, a task graph, so it cannot be split among ranks; run it in one "
        "process, with --devices");
  }
  return Plan(detail::prepare_graph(state_, graph.spec(), schedule));
}

Result Runtime::run(const Pipeline& job, const Schedule& schedule, const RunOptions& options) {
  return prepare(job, schedule).run(options);
}

Result Runtime::run(const TaskGraph& graph, const Schedule& schedule, const RunOptions& options) {
  return prepare(graph, schedule).run(options);
}

void Runtime::trim() { state_->trim(); }

const std::vector<Device>& Runtime::devices() const { return state_->devices(); }

const Profile& Runtime::profile() const { return state_->profile; }

std::uint32_t Runtime::threads() const { return state_->threads(); }

}  // namespace sluice
