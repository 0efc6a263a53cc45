#include "device/cuda/graph.hpp"

#include <algorithm>
#include <map>
#include <type_traits>

namespace sluice::detail {
namespace {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

/// Adds nodes to a graph. Each comes after `last`, and then takes its place.
struct Chain {
  cudaGraph_t graph;
  std::vector<cudaGraphNode_t> last;

  template <class Add, class... Arguments>
  void append(Add add, Arguments... arguments) {
    cudaGraphNode_t node = nullptr;
    check(add(&node, graph, last.data(), last.size(), arguments...), "adding to a CUDA Graph");
    last = {node};
  }
};

/// Set while `launch_own` is to add to a graph on this thread.
thread_local Chain* own_chain = nullptr;

void append_copy(Chain& chain, const Copy& copy) {
  if (copy.rows == 1) {
    return chain.append(cudaGraphAddMemcpyNode1D, copy.to, copy.from, copy.bytes,
                        cudaMemcpyDefault);
  }
  const auto rows = [&](const void* data, std::uint64_t pitch) {
    return cudaPitchedPtr{const_cast<void*>(data), std::max(pitch, copy.bytes), copy.bytes,
                          copy.rows};
  };
  cudaMemcpy3DParms parameters{};
  parameters.srcPtr = rows(copy.from, copy.from_pitch);
  parameters.dstPtr = rows(copy.to, copy.to_pitch);
  parameters.extent = {copy.bytes, copy.rows, 1};
  parameters.kind = cudaMemcpyDefault;
  chain.append(cudaGraphAddMemcpyNode, &parameters);
}

// Sluice's own kernels are added one by one, and not by capturing a stream. During a capture,
// `cudaDeviceSynchronize` fails on every thread of the process, which no program that merely runs a
// plan twice should have to know.
void append_own(Chain& chain, const Kernel& kernel) {
  own_chain = &chain;
  try {
    kernel.on_gpu(nullptr);
  } catch (...) {
    own_chain = nullptr;
    throw;
  }
  own_chain = nullptr;
}

void append_captured(Chain& chain, const Kernel& kernel) {
  // Not a stream that plans share, whose other work would be captured too.
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  const Owned<cudaStream_t> owner(stream, cudaStreamDestroy);
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "capturing a stream");
  std::exception_ptr error;
  try {
    kernel.on_gpu(stream);
    check(cudaGetLastError(), "the launch");
  } catch (...) {
    // A capture that has failed must still be ended.
    error = std::current_exception();
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &captured);
  const Owned<cudaGraph_t> child(captured, cudaGraphDestroy);
  check(status, "capturing \"" + kernel.name + '"');
  if (error) std::rethrow_exception(error);
  chain.append(cudaGraphAddChildGraphNode, captured);
}

class GpuGraph final : public CudaGraph {
 public:
  GpuGraph(const Gpu& gpu, const std::vector<Node>& nodes) : context_(gpu.context) {
    const Current current(context_);
    take_callers_error();
    cudaGraph_t created = nullptr;
    check(cudaGraphCreate(&created, 0), "creating a CUDA Graph");
    const Owned<cudaGraph_t> graph(created, cudaGraphDestroy);
    // For each node, the CUDA nodes that it ends with.
    std::vector<std::vector<cudaGraphNode_t>> ends;
    ends.reserve(nodes.size());
    for (const Node& node : nodes) {
      Chain chain{graph.get(), {}};
      for (const std::size_t before : node.after)
        chain.last.insert(chain.last.end(), ends[before].begin(), ends[before].end());
      if (const auto* const copy = std::get_if<Copy>(&node.work)) {
        append_copy(chain, *copy);
        for (const void* data : {copy->from, static_cast<const void*>(copy->to)})
          allocations_.emplace(allocation_id(data), data);
      } else {
        (node.own ? append_own : append_captured)(chain, std::get<Kernel>(node.work));
      }
      ends.push_back(std::move(chain.last));
    }
    check(cudaGraphInstantiateWithFlags(&executable_, graph.get(), 0), "building a CUDA Graph");
  }

  GpuGraph(const GpuGraph&) = delete;
  GpuGraph& operator=(const GpuGraph&) = delete;

  ~GpuGraph() override {
    const Current current(context_);
    if (cudaGraphExecDestroy(executable_) != cudaSuccess) cudaGetLastError();
  }

  bool is_current() const override {
    const Current current(context_);
    return std::ranges::all_of(allocations_, [](const auto& allocation) {
      return allocation_id(allocation.second) == allocation.first;
    });
  }

  void launch(StreamHandle stream) override {
    const Current current(context_);
    check(cudaGraphLaunch(executable_, stream.native), "cudaGraphLaunch");
  }

 private:
  CUcontext context_;
  cudaGraphExec_t executable_ = nullptr;
  /// An address in each allocation that it copies to or from, by `allocation_id`.
  std::map<std::uint64_t, const void*> allocations_;
};

}  // namespace

bool added_to_cuda_graph(const void* kernel, unsigned blocks, void** arguments) {
  if (own_chain == nullptr) return false;
  cudaKernelNodeParams parameters{};
  parameters.func = const_cast<void*>(kernel);
  parameters.gridDim = blocks;
  parameters.blockDim = block_size;
  parameters.kernelParams = arguments;
  own_chain->append(cudaGraphAddKernelNode, &parameters);
  return true;
}

std::unique_ptr<CudaGraph> make_graph_on(const Gpu& gpu,
                                         const std::vector<CudaGraph::Node>& nodes) {
  return std::make_unique<GpuGraph>(gpu, nodes);
}

}  // namespace sluice::detail
