#include "graph/placed_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <map>

#include <sluice/error.hpp>

namespace sluice::detail {
namespace {

using Spec = GraphSpec;

/// Tasks are submitted in batches, this many of which may be in flight.
constexpr std::size_t batch_size = 32;
constexpr std::size_t batches_in_flight = 16;

Accesses touched_by(const Spec::Node& node) {
  if (const auto* copy = std::get_if<Spec::CopyTask>(&node.task)) {
    const auto both = accesses_of(copy->copy);
    return {both.begin(), both.end()};
  }
  if (const auto* kernel = std::get_if<Spec::KernelTask>(&node.task))
    return kernel->kernel.accesses;
  if (const auto* host = std::get_if<Spec::HostTask>(&node.task)) return host->accesses;
  const auto& transfer = std::get<Spec::TransferTask>(node.task);
  return {{transfer.data, transfer.region.bytes * transfer.region.rows, transfer.upload}};
}

/// Whether it is still as `each` made it.
bool is_own(const Kernel& kernel) {
  return kernel.on_cpu.target<OwnBody<>>() != nullptr &&
         (!kernel.on_gpu || kernel.on_gpu.target<OwnBody<CudaStream>>() != nullptr);
}

}  // namespace

struct PlacedGraph::Endpoints {
  std::vector<Endpoint> sources;
  std::vector<Endpoint> sinks;
};

PlacedGraph::PlacedGraph(GraphSpec spec, const Options& options, ExecutionState& execution)
    : spec_(std::move(spec)),
      execution_(execution),
      rings_(find_routes(options)),
      placement_(execution, devices_, options.layout, options.streams, true),
      executor_(execution, placement_),
      transfers_(execution, executor_, devices_, options.staging, rings_, options.pinned_budget),
      cuda_graph_(placement_, options.cuda_graph) {
  if (ring_bytes() > options.pinned_budget) {
    throw InputError(
        fmt::format("the graph's ring needs {} of pinned memory, but the budget is {}; raise "
                    "pinned_memory (--pinned-memory)",
                    format_size(ring_bytes()), format_size(options.pinned_budget)));
  }
}

RingSizes PlacedGraph::find_routes(const Options& options) {
  BackendInterface& backend = execution_.backend();
  std::map<Role, std::uint64_t> staged;
  DependencyTracker edges;
  std::vector<bool> continued(spec_.nodes.size());
  std::uint64_t chains = 0;
  for (const Spec::Node& node : spec_.nodes) {
    const std::uint64_t device = node.options.device;
    if (device >= execution_.devices().size()) {
      throw InputError(
          fmt::format("a task is for device {}, but the runtime has {}; they count from 0", device,
                      execution_.devices().size()));
    }
    devices_ = std::max(devices_, static_cast<std::uint32_t>(device + 1));

    Route route;
    std::optional<Memory> far = Memory::device;
    if (const auto* kernel = std::get_if<Spec::KernelTask>(&node.task)) {
      check_body(backend.kind(), "kernel \"" + kernel->kernel.name + '"',
                 bool(kernel->kernel.on_gpu), bool(kernel->kernel.on_cpu));
      route.role = Role::compute;
    } else if (const auto* task = std::get_if<Spec::CopyTask>(&node.task)) {
      Endpoint from = endpoint_at(backend, task->copy.from, task->copy.bytes);
      Endpoint to = endpoint_at(backend, task->copy.to, task->copy.bytes);
      route.role = from.kind != Memory::device ? Role::upload
                   : to.kind != Memory::device ? Role::download
                                               : Role::compute;
      route.bytes = task->copy.bytes;
      route.near_on_device = from.kind == Memory::device || to.kind == Memory::device;
      route.far = std::move(route.role == Role::download ? to : from);
      if (route.near_on_device) far = route.far.kind;
    } else if (const auto* transfer = std::get_if<Spec::TransferTask>(&node.task)) {
      route.role = transfer->upload ? Role::upload : Role::download;
      route.bytes = transfer->region.bytes * transfer->region.rows;
      route.near_on_device = backend.memory_of(transfer->data, route.bytes) == Memory::device;
      far = transfer->upload ? kind_of(backend, spec_.sources[transfer->end])
                             : kind_of(backend, spec_.sinks[transfer->end]);
    }
    if (!far || is_staged(*far, options.staging)) staged[*route.role] += route.bytes;

    const TaskId id = routes_.size();
    const auto earlier = edges.add(id, touched_by(node));
    if (id % batch_size == 0) edges.forget(id - std::min(id, batch_size * batches_in_flight));
    // A task continues the chain of the latest task that it depends on and that no other task has
    // continued. A download is never continued, so reusing its buffer starts a new chain.
    const auto parent = std::ranges::find_if(earlier, [&](TaskId task) {
      return !continued[task] && routes_[task].role != Role::download;
    });
    route.chain = parent != earlier.end() ? routes_[*parent].chain : chains++;
    if (parent != earlier.end()) continued[*parent] = true;
    routes_.push_back(std::move(route));
  }
  return size_rings(staged[Role::upload], staged[Role::download], options.pinned_budget / devices_);
}

void PlacedGraph::submit(std::size_t index, const Endpoints& endpoints) {
  const Spec::Node& node = spec_.nodes[index];
  const Route& route = routes_[index];
  const auto device = static_cast<std::uint32_t>(node.options.device);
  const StreamId stream =
      placement_.stream(route.role.value_or(Role::compute), device, route.chain);
  const auto near = [&](const void* data) {
    return Transfers::Near{const_cast<void*>(data), route.near_on_device, device, stream};
  };
  const auto label = [&](const std::string& name) { return Label{name, {}, node.where}; };

  if (const auto* kernel = std::get_if<Spec::KernelTask>(&node.task)) {
    executor_.submit(
        {label(kernel->kernel.name), KernelWork{.stream = stream,
                                                .kernel = kernel->kernel,
                                                .per_thread_default = kernel->per_thread_default,
                                                .own = is_own(kernel->kernel)}});
  } else if (const auto* host = std::get_if<Spec::HostTask>(&node.task)) {
    executor_.submit({label(host->name), HostWork{.workers = &execution_.on(0).workers,
                                                  .run = [host](std::uint32_t) { host->run(); },
                                                  .accesses = host->accesses}});
  } else if (const auto* task = std::get_if<Spec::CopyTask>(&node.task)) {
    const Region all{.bytes = route.bytes};
    route.role == Role::download
        ? transfers_.write(route.far, all, near(task->copy.from), label("download"))
        : transfers_.read(near(task->copy.to), route.far, all,
                          label(route.role == Role::upload ? "upload" : "copy"));
  } else {
    const auto& [upload, end, region, data] = std::get<Spec::TransferTask>(node.task);
    upload
        ? transfers_.read(near(data), endpoints.sources[end], region,
                          label(spec_.sources[end].name))
        : transfers_.write(endpoints.sinks[end], region, near(data), label(spec_.sinks[end].name));
  }
}

PlacedGraph::Outcome PlacedGraph::run(
    const std::stop_source& stop,
    const std::function<void(std::uint64_t, std::uint64_t)>& progress) {
  Endpoints endpoints;
  for (const Source& source : spec_.sources)
    endpoints.sources.push_back(open(source, kind_of(execution_.backend(), source)));
  for (const Sink& sink : spec_.sinks) {
    endpoints.sinks.push_back(open(sink, kind_of(execution_.backend(), sink)));
    endpoints.sinks.back().stand_in = stand_in_for(endpoints.sinks.size() - 1);
  }
  executor_.begin(stop);
  transfers_.rewind();

  struct Batch {
    TaskId end;
    std::uint64_t tasks;
    std::uint64_t bytes;
  };
  std::deque<Batch> batches;
  std::size_t next = 0;
  std::uint64_t bytes = 0;
  const auto feed = [&] {
    for (; batches.size() > (next < tasks() ? batches_in_flight : 0); batches.pop_front()) {
      if (!executor_.retire(batches.front().end)) return false;
      if (progress) progress(batches.front().tasks, batches.front().bytes);
    }
    // Go on until a task has been submitted. An empty copy submits none, and the executor would
    // then wait with nothing to wait for.
    for (const TaskId before = executor_.next_id();
         next < tasks() && executor_.next_id() == before;) {
      submit(next, endpoints);
      bytes += routes_[next++].bytes;
      if (next % batch_size == 0 || next == tasks())
        batches.push_back({executor_.next_id(), next, bytes});
      if (executor_.next_id() != before) return false;
    }
    return true;
  };
  // A task graph is not prepared again when its memory is pinned or unpinned, which changes its
  // tasks.
  CudaGraphCache::Key key;
  for (const auto* ends : {&endpoints.sources, &endpoints.sinks}) {
    for (const Endpoint& end : *ends) key.push_back(static_cast<std::uint64_t>(end.kind));
  }
  const bool by_cuda_graph = cuda_graph_.run(executor_, feed, key, progress != nullptr);

  std::vector<std::uint64_t> written(spec_.sinks.size());
  for (const Spec::Node& node : spec_.nodes) {
    const auto* transfer = std::get_if<Spec::TransferTask>(&node.task);
    if (transfer == nullptr || transfer->upload) continue;
    written[transfer->end] =
        std::max(written[transfer->end], transfer->region.offset + extent(transfer->region));
  }
  FinishedSinks finished;
  for (std::size_t i = 0; i < written.size(); ++i)
    finished.add(spec_.sinks[i], endpoints.sinks[i], written[i]);
  finished.commit();
  return {std::move(written), by_cuda_graph};
}

std::vector<std::string> PlacedGraph::describe() const {
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> kinds;
  for (std::size_t i = 0; i < routes_.size(); ++i) {
    const auto* kernel = std::get_if<Spec::KernelTask>(&spec_.nodes[i].task);
    const auto role = routes_[i].role;
    auto& [count, bytes] = kinds[kernel != nullptr        ? "kernel \"" + kernel->kernel.name + '"'
                                 : !role                  ? "host task"
                                 : role == Role::upload   ? "upload"
                                 : role == Role::download ? "download"
                                                          : "copy"];
    ++count;
    bytes += routes_[i].bytes;
  }
  std::vector<std::string> lines;
  lines.reserve(kinds.size());
  for (const auto& [kind, total] : kinds) {
    lines.push_back(
        fmt::format("{} x {}{}", total.first, kind,
                    total.second != 0 ? ", " + format_size(total.second) + " in all" : ""));
  }
  return lines;
}

}  // namespace sluice::detail
