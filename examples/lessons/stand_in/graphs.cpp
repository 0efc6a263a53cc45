// A graph is the list of the calls that were captured. Launching it makes them again: those of its
// first branch on the stream of the launch, and the others on streams of the graph's own.

#include "stand_in/capture.hpp"
#include "stand_in/machine.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
inline namespace cuda_stand_in {

using namespace course::stand_in;

namespace {

/// Assumed. With them, capturing and launching 20 kernels takes about as long as on an H200.
constexpr double instantiating_ms = 0.05;
constexpr double instantiating_ms_per_step = 0.003;

struct Graph : Object {
  std::vector<Step> steps;
};

class Executable : public Object {
 public:
  Executable(const sluice::Device& device, std::vector<Step> steps)
      : steps_(std::move(steps)), finished_(device) {}

  void launch(Machine& machine, StreamState& stream) {
    const sluice::Device& device = stream.stream.device();
    require(device.index() == finished_.device().index(), cudaErrorInvalidValue,
            "the graph and the stream belong to different GPUs");
    // A graph never overlaps itself.
    machine.enqueue(stream, {[&](const sluice::Stream& on) { on.wait(finished_); }});
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      StreamWork work = step.work;
      if (step.kind == Step::Kind::record) {
        sluice::Event& event = events_.try_emplace(index, device).first->second;
        work.issue = [&event](const sluice::Stream& on) { on.record(event); };
      } else if (step.kind == Step::Kind::wait) {
        work.issue = [&](const sluice::Stream& on) { on.wait(events_.at(step.record)); };
      }
      work.amend = [&step](sluice::Operation& operation) {
        if (step.work.amend) step.work.amend(operation);
        operation.in_cuda_graph = true;
        if (operation.kind == sluice::Operation::Kind::record) operation.call_ms = 0;
      };
      machine.enqueue(step.branch == 0 ? stream : branch(device, step.branch), work);
    }
    machine.enqueue(stream, {[&](const sluice::Stream& on) { on.record(finished_); }});
  }

 private:
  StreamState& branch(const sluice::Device& device, std::size_t index) {
    auto& stream = branches_[index];
    if (!stream) {
      stream = std::make_unique<StreamState>(
          sluice::Stream(device, {.name = "branch " + std::to_string(index + 1)}), 0);
    }
    return *stream;
  }

  std::vector<Step> steps_;
  sluice::Event finished_;
  /// By the index of the step that records it.
  std::map<std::size_t, sluice::Event> events_;
  std::map<std::size_t, std::unique_ptr<StreamState>> branches_;
};

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return call(__func__,
              [&](Machine& machine) { begin_capture(machine, machine.stream(stream), mode); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call(__func__, [&](Machine& machine) {
    const auto& capture = machine.stream(stream).capture;
    result_in(status) = !capture          ? cudaStreamCaptureStatusNone
                        : capture->spoilt ? cudaStreamCaptureStatusInvalidated
                                          : cudaStreamCaptureStatusActive;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call(__func__, [&](Machine& machine) {
    result_in(graph) = nullptr;
    auto made = std::make_unique<Graph>();
    made->steps = end_capture(machine, machine.stream(stream));
    *graph = machine.add<cudaGraph_t>(std::move(made));
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long) {
  return call(__func__, [&](Machine& machine) {
    const auto& steps = machine.find<Graph>(graph, cudaErrorInvalidValue).steps;
    cudaGraphExec_t& result = result_in(executable);
    machine.spend("cudaGraphInstantiate",
                  instantiating_ms + instantiating_ms_per_step * static_cast<double>(steps.size()));
    result = machine.add<cudaGraphExec_t>(std::make_unique<Executable>(machine.device(), steps));
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call(__func__, [&](Machine& machine) {
    auto& graph = machine.find<Executable>(executable, cudaErrorInvalidValue);
    StreamState& on = machine.stream(stream);
    require(!on.capture, cudaErrorStreamCaptureUnsupported,
            "the stand-in cannot capture the launch of a graph");
    graph.launch(machine, on);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call(__func__, [&](Machine& machine) {
    machine.find<Executable>(executable, cudaErrorInvalidValue).destroyed = true;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call(__func__, [&](Machine& machine) {
    machine.find<Graph>(graph, cudaErrorInvalidValue).destroyed = true;
  });
}

}  // namespace cuda_stand_in
// NOLINTEND(readability-identifier-naming)
