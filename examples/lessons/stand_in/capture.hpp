#pragma once

// Stream capture: while it lasts, a stream's work is written down and not run. Another stream joins
// the capture, as a *branch*, by waiting for an event that was recorded in it.

#include <thread>

#include "stand_in/machine.hpp"

namespace course::stand_in {

/// One captured call.
struct Step {
  enum class Kind { work, record, wait };

  Kind kind = Kind::work;
  std::size_t branch = 0;
  StreamWork work{};
  /// Of a wait: the index of the step that it waits for.
  std::size_t record = 0;
};

struct Capture {
  struct Branch {
    StreamState* stream;
    /// For each branch, how much of its work comes before the end of this one.
    std::vector<std::size_t> seen;
  };

  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  /// The first is the stream on which it began.
  std::vector<Branch> branches{};
  std::vector<Step> steps{};
  bool spoilt = false;
  bool ended = false;
};

void begin_capture(Machine& machine, StreamState& stream, cudaStreamCaptureMode mode);
std::vector<Step> end_capture(Machine& machine, StreamState& stream);

void capture_work(Machine& machine, StreamState& stream, const StreamWork& work);
void capture_record(StreamState& stream, EventState& event);
void capture_wait(StreamState& stream, const EventState& event);

// Each of these throws a `Refusal`, and spoils the capture, where CUDA does.

/// For a call that waits or allocates, which a graph could not repeat.
void refuse_during_capture(Machine& machine, bool even_if_relaxed = false);
/// For a use of the default stream, which would have to wait for a blocking stream's capture.
void refuse_implicit_wait(Machine& machine, const StreamState& stream);
/// For the host's use of an event that marks a point in a graph, and not in a stream.
void refuse_captured_event(const EventState& event);

}  // namespace course::stand_in
