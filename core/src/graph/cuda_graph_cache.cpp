#include "graph/cuda_graph_cache.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include <sluice/error.hpp>

#include "graph/task_errors.hpp"
#include "logging.hpp"

namespace sluice::detail {
namespace {

/// A graph holds all of a run's tasks at once, and takes a few microseconds for each to build.
constexpr std::uint64_t most_graph_tasks = 16384;
/// Launching a graph and waiting for it takes about as long as this many calls do.
constexpr std::uint64_t least_graph_tasks = 8;
/// In a run that copies more than this for each task, the calls hide behind the copies. A graph
/// then only loses, since it cannot batch them.
constexpr std::uint64_t most_graph_copy_bytes = 128_KiB;
/// A graph cannot be cancelled part of the way through.
constexpr std::chrono::milliseconds longest_graph(100);

bool is_on_host(const Task& task) { return std::holds_alternative<HostWork>(task.work); }

/// The device's tasks, each after the one before it on its stream and after those whose bytes it
/// clashes with. None if one of them would have to wait for a host task.
std::optional<std::vector<CudaGraph::Node>> nodes_of(const std::vector<Task>& tasks,
                                                     Executor& executor) {
  std::vector<CudaGraph::Node> nodes;
  std::vector<std::size_t> node_of(tasks.size());
  /// For two streams: the latest task of the second that the first has followed.
  std::map<std::pair<StreamId, StreamId>, TaskId> followed;
  DependencyTracker dependencies;
  Accesses of_copy;
  for (TaskId id = 0; id < tasks.size(); ++id) {
    const Task& task = tasks[id];
    const auto& clashing = dependencies.add(id, accesses_of(task, of_copy));
    const std::optional<StreamId> stream = stream_of(task);
    if (!stream) continue;

    node_of[id] = nodes.size();
    CudaGraph::Node& node = nodes.emplace_back();
    if (const auto* const kernel = std::get_if<KernelWork>(&task.work)) {
      Kernel copy = kernel->kernel;
      if (copy.on_cpu) copy.on_cpu = executor.guarded(std::move(copy.on_cpu), task.label);
      node = {std::move(copy), kernel->own};
    } else {
      node = {std::get<CopyWork>(task.work).copy};
    }
    if (const auto last = followed.find({*stream, *stream}); last != followed.end())
      node.after.push_back(node_of[last->second]);
    followed[{*stream, *stream}] = id;
    for (const TaskId before : clashing) {
      if (is_on_host(tasks[before])) return {};
      const auto [latest, is_first] =
          followed.try_emplace({*stream, *stream_of(tasks[before])}, before);
      if (!is_first && latest->second >= before) continue;
      latest->second = before;
      node.after.push_back(node_of[before]);
    }
  }
  return nodes;
}

void run_tasks(Executor& executor, std::vector<Task> tasks) {
  std::size_t next = 0;
  executor.run([&] {
    if (next < tasks.size()) executor.submit(std::move(tasks[next++]));
    return next == tasks.size();
  });
}

}  // namespace

bool CudaGraphCache::run(Executor& executor, const std::function<bool()>& feed, const Key& key,
                         bool watches) {
  if (wanted_ == false || watches || key == unfit_key_) {
    executor.run(feed);
    return false;
  }
  if (graph_ && !graph_->is_current()) forget();
  const auto start = std::chrono::steady_clock::now();
  const auto was_too_long = [&] {
    // The cpu backend's own time says nothing about the run that it stands for.
    return !wanted_ && std::chrono::steady_clock::now() - start > longest_graph &&
           stream_.device().backend() == Backend::cuda;
  };
  if (key != key_) {
    executor.run(feed);
    if (suits(executor.tally()) && !was_too_long()) {
      graph_.reset();
      key_ = key;
    }
    return false;
  }
  if (!graph_ || stream_.device().context().recorder() != nullptr)
    return build_and_run(executor, feed);

  launch(executor, [&] {
    std::vector<Task> on_host;
    executor.intercept(feed, [&](Task&& task) {
      if (is_on_host(task)) on_host.push_back(std::move(task));
    });
    return on_host;
  });
  if (was_too_long()) forget();
  return true;
}

bool CudaGraphCache::suits(const TaskTally& tally) const {
  if (!tally.fits_cuda_graph || tally.tasks == 0 || tally.tasks > most_graph_tasks) return false;
  return wanted_ == true || (tally.tasks >= least_graph_tasks &&
                             tally.copy_bytes <= tally.tasks * most_graph_copy_bytes);
}

void CudaGraphCache::forget() {
  graph_.reset();
  key_.reset();
}

bool CudaGraphCache::build_and_run(Executor& executor, const std::function<bool()>& feed) {
  std::vector<Task> tasks;
  executor.intercept(feed, [&](Task&& task) { tasks.push_back(std::move(task)); });
  const Context& context = stream_.device().context();
  const auto nodes = nodes_of(tasks, executor);
  if (!nodes) {
    unfit_key_ = key_;
  } else if (context.recorder() != nullptr) {
    // A recording times each task, which takes a call for each.
    executor.trace_as_cuda_graph();
  } else {
    try {
      graph_ = context.backend().make_cuda_graph(stream_.device().index(), *nodes);
    } catch (const std::exception& error) {
      // An error that is not the graph's, such as a lost device, comes again when the tasks run.
      log(wanted_ ? LogLevel::warning : LogLevel::debug,
          std::string("the plan runs without a CUDA Graph: ") + error.what());
      wanted_ = false;
    }
  }
  if (!graph_ || context.recorder() != nullptr) {
    run_tasks(executor, std::move(tasks));
    return false;
  }
  launch(executor, [&] {
    std::erase_if(tasks, std::not_fn(is_on_host));
    return std::move(tasks);
  });
  return true;
}

void CudaGraphCache::launch(Executor& executor,
                            const std::function<std::vector<Task>()>& host_tasks) {
  if (executor.stop_token().stop_requested()) throw Cancelled();
  const StreamHandle stream = handle_of(stream_);
  const Label label{"CUDA Graph"};
  std::vector<Task> on_host;
  std::exception_ptr error;
  try {
    naming_errors(label, [&] { graph_->launch(stream); });
    on_host = host_tasks();
  } catch (...) {
    error = std::current_exception();
  }
  try {
    stream_.device().context().backend().synchronize(stream);
  } catch (...) {
    if (!error) error = current_error_in(label);
  }
  if (error) {
    // The next run makes its calls one by one, and so can name a stage that fails.
    forget();
    std::rethrow_exception(error);
  }
  run_tasks(executor, std::move(on_host));
}

}  // namespace sluice::detail
