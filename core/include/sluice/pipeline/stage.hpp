#pragma once

#include <cstddef>
#include <utility>

#include <sluice/pipeline/detail/bodies.hpp>

namespace sluice {

namespace detail {

/// Lasts as long as the pipeline, also if that is moved.
struct StageRef {
  PipelineSpec* pipeline;
  std::size_t index;

  StageSpec* operator->() const { return &pipeline->stages[index]; }
};

}  // namespace detail

/// A stage's options. Set them before the pipeline is prepared.
template <class Signature>
class Stage {
 public:
  explicit Stage(detail::StageRef stage) : stage_(stage) {}

  /// The body for the `cpu` backend. It takes the same parameters, less those of `uses`, and does
  /// the work itself.
  template <class F>
  Stage on_cpu(F f) {
    stage_->on_cpu = Signature::template body<false>(std::move(f));
    return *this;
  }

  /// What one item takes, for the automatic schedule and the timing model.
  Stage cost(const Cost& per_item) {
    stage_->cost = per_item;
    return *this;
  }

  /// Its chunks begin on multiples of `items`, and all but the last end on one.
  Stage granule(Count items) {
    stage_->granule = items;
    return *this;
  }

  /// For a kernel that was written for whole images and clamps at its own first row. The kernel
  /// sees the chunk and its halo as one image, and writes an output of the same height, from which
  /// the halo's rows are then dropped. At the job's ends the image ends too, so the kernel's own
  /// edge rule holds.
  Stage whole_image() {
    stage_->whole_image = true;
    return *this;
  }

  /// Makes it iterate, as `Pipeline::iterate` does. The first channel that it reads and the one
  /// that it writes must have the same type and width: each step reads, in place of the former,
  /// what the step before wrote.
  Stage steps(Count steps) {
    stage_->iterates = true;
    stage_->steps = steps;
    return *this;
  }

  /// Lets a plan that is run again become a CUDA Graph, and so no longer call the stage. The stage
  /// must enqueue the same work for the same chunk in every run, all of it on `chunk.stream()`.
  /// This has no effect on a stage that `uses` a resource, which is tied to a stream of its own.
  Stage allow_cuda_graph() {
    stage_->allows_cuda_graph = true;
    return *this;
  }

 private:
  detail::StageRef stage_;
};

/// A source's options.
class SourceStage {
 public:
  explicit SourceStage(detail::StageRef stage) : stage_(stage) {}

  /// Declares the source's length. Delivering fewer items is then an error, and the source is never
  /// asked for more.
  SourceStage items(Count items) {
    stage_->items = items;
    return *this;
  }

  /// Every run gets the same items, as `compare`, `sweep` and `tune` need.
  SourceStage replayable() {
    stage_->replayable = true;
    return *this;
  }

 private:
  detail::StageRef stage_;
};

}  // namespace sluice
