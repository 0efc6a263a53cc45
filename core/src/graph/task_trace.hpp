#pragma once

#include <vector>

#include "device/recorder.hpp"
#include "graph/task.hpp"

namespace sluice::detail {

/// Records a task, and before it a wait for each of `waits`. `lane` is its stream's, if it has one.
Recorder::Id record_task(Recorder& recorder, BackendInterface& backend, const Task& task,
                         const Accesses& accesses, const Lane* lane,
                         const std::vector<OperationId>& waits, std::vector<OperationId> after,
                         bool in_cuda_graph);

/// Records that the issuer has seen `after` end before it went on.
void record_join(Recorder& recorder, std::string name, std::vector<OperationId> after);

}  // namespace sluice::detail
