#include "graph/task_trace.hpp"

namespace sluice::detail {

Recorder::Id record_task(Recorder& recorder, BackendInterface& backend, const Task& task,
                         const Accesses& accesses, const Lane* lane,
                         const std::vector<OperationId>& waits, std::vector<OperationId> after,
                         bool in_cuda_graph) {
  Operation operation;
  if (const auto* copy = std::get_if<CopyWork>(&task.work)) {
    operation = describe(backend, copy->copy);
  } else if (const auto* kernel = std::get_if<KernelWork>(&task.work)) {
    operation = describe(kernel->kernel);
    operation.link_up = kernel->link_up;
    operation.link_down = kernel->link_down;
    operation.serial = kernel->serial;
    operation.sent = kernel->sent;
  } else {
    const auto& host = std::get<HostWork>(task.work);
    operation = {.kind = host.kind,
                 .bytes = host.bytes,
                 .cost = host.cost,
                 .parts = host.parts,
                 .serial = host.serial};
    operation.lane = host.ordered
                         ? recorder.lane(host.workers, {Lane::Kind::thread, task.label.name})
                         : recorder.lane(nullptr, {Lane::Kind::workers, "workers"});
  }
  if (lane != nullptr) {
    operation.lane = recorder.lane(nullptr, *lane);
    operation.device = lane->device;
    operation.in_cuda_graph = in_cuda_graph;
  }
  operation.name = task.label.name;
  operation.chunk = task.label.chunk;
  operation.where = task.label.where;
  operation.after = std::move(after);

  const Interval now{recorder.now(), recorder.now()};
  for (const OperationId producer : waits) {
    recorder.add({.kind = Operation::Kind::wait,
                  .lane = operation.lane,
                  .device = operation.device,
                  .name = "wait",
                  .chunk = operation.chunk,
                  .after = {producer},
                  .where = operation.where,
                  .time = now,
                  .call = now,
                  .in_cuda_graph = in_cuda_graph});
  }
  return recorder.add(std::move(operation), accesses);
}

void record_join(Recorder& recorder, std::string name, std::vector<OperationId> after) {
  const double now = recorder.now();
  recorder.add({.kind = Operation::Kind::host_wait,
                .name = std::move(name),
                .after = std::move(after),
                .time = {now, now},
                .call = {now, now},
                .by_planner = true});
}

}  // namespace sluice::detail
