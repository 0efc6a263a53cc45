#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string>
#include <variant>
#include <vector>

#include "device/backend.hpp"

namespace sluice::detail {

class Workers;

/// Tasks are numbered in the order they are submitted, which is a legal order to run them in.
using TaskId = std::uint64_t;
/// An index into the executor's streams.
using StreamId = std::uint32_t;

/// What errors and traces call a task.
struct Label {
  std::string name{};
  std::optional<std::uint64_t> chunk{};
  std::source_location where{};
  /// For the upload of an input that is not kept: where in the input its bytes begin.
  std::optional<std::uint64_t> input_offset{};
};

struct CopyWork {
  StreamId stream = 0;
  Copy copy{};
  /// Both sides are pinned or device memory, which the device copies with no help from the host.
  bool direct = true;
};

struct KernelWork {
  StreamId stream = 0;
  Kernel kernel{};
  /// It may launch on `cudaStreamPerThread` by mistake.
  bool per_thread_default = false;
  bool serial = false;
  std::uint64_t link_up = 0;
  std::uint64_t link_down = 0;
  std::vector<SentInput> sent{};
  /// As in `CudaGraph::Node`.
  bool own = false;
};

/// The most bytes that a `HostWork::brief` task touches.
constexpr std::uint64_t most_brief_bytes = 32_KiB;

struct HostWork {
  Workers* workers = nullptr;
  Operation::Kind kind = Operation::Kind::host_task;
  std::function<void(std::uint32_t part)> run{};
  Accesses accesses{};
  std::uint32_t parts = 1;
  /// `workers` is one source's or sink's own thread, whose tasks run in the order submitted.
  bool ordered = false;
  bool serial = false;
  std::uint64_t bytes = 0;
  Cost cost{};
  /// It takes less time than waking a worker would, so the issuer does it. It has one part.
  bool brief = false;
};

struct Task {
  Label label;
  std::variant<CopyWork, KernelWork, HostWork> work;
  /// Adds to its operation in a trace what is known only once the task has been issued, or for a
  /// host task, once it has run.
  std::function<void(Operation&)> amend{};
};

/// Unset for a host task.
inline std::optional<StreamId> stream_of(const Task& task) {
  if (const auto* const copy = std::get_if<CopyWork>(&task.work)) return copy->stream;
  if (const auto* const kernel = std::get_if<KernelWork>(&task.work)) return kernel->stream;
  return {};
}

/// A copy holds no list of its accesses, so those are put in `of_copy`.
inline const Accesses& accesses_of(const Task& task, Accesses& of_copy) {
  if (const auto* const host = std::get_if<HostWork>(&task.work)) return host->accesses;
  if (const auto* const kernel = std::get_if<KernelWork>(&task.work))
    return kernel->kernel.accesses;
  const auto both = accesses_of(std::get<CopyWork>(task.work).copy);
  of_copy.assign(both.begin(), both.end());
  return of_copy;
}

/// What the tasks of a run have in common.
struct TaskTally {
  std::uint64_t tasks = 0;
  std::uint64_t copy_bytes = 0;
  /// Each is a possible node of a CUDA Graph or a brief host task, and which tasks there are does
  /// not depend on any task's result.
  bool fits_cuda_graph = true;

  void add(const Task& task) {
    ++tasks;
    if (const auto* const copy = std::get_if<CopyWork>(&task.work)) {
      copy_bytes += copy->copy.bytes * copy->copy.rows;
      fits_cuda_graph &= copy->direct;
    } else if (const auto* const kernel = std::get_if<KernelWork>(&task.work)) {
      fits_cuda_graph &= kernel->own || kernel->kernel.allows_cuda_graph;
    } else {
      fits_cuda_graph &= std::get<HostWork>(task.work).brief;
    }
  }
};

}  // namespace sluice::detail
