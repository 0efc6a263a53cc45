#include "stand_in/capture.hpp"

#include <algorithm>

namespace course::stand_in {
namespace {

/// Writing a call down is quicker than making it.
constexpr double captured_call_ms = 0.002;

void require_or_spoil(Capture& capture, bool condition, cudaError_t error, const char* reason) {
  capture.spoilt = capture.spoilt || !condition;
  require(condition, error, reason);
}

void check_unspoilt(const Capture& capture) {
  require(!capture.spoilt, cudaErrorStreamCaptureInvalidated,
          "an earlier error has spoilt the capture");
}

std::size_t branch_of(const StreamState& stream) {
  const auto& branches = stream.capture->branches;
  return static_cast<std::size_t>(std::ranges::find(branches, &stream, &Capture::Branch::stream) -
                                  branches.begin());
}

void join(const std::shared_ptr<Capture>& capture, StreamState& stream) {
  stream.capture = capture;
  capture->branches.push_back({&stream, {}});
  for (auto& branch : capture->branches) branch.seen.resize(capture->branches.size());
}

bool is_default(const StreamState& stream) {
  return stream.stream.kind() == sluice::Lane::Kind::default_stream;
}

}  // namespace

void begin_capture(Machine& machine, StreamState& stream, cudaStreamCaptureMode mode) {
  require(!is_default(stream), cudaErrorStreamCaptureUnsupported,
          "the default stream cannot be captured; create a stream");
  require(!stream.capture, cudaErrorIllegalState, "the stream is being captured already");
  join(machine.captures.emplace_back(std::make_shared<Capture>(Capture{mode})), stream);
}

std::vector<Step> end_capture(Machine& machine, StreamState& stream) {
  require(stream.capture != nullptr, cudaErrorIllegalState, "the stream is not being captured");
  const auto capture = stream.capture;
  require_or_spoil(*capture, branch_of(stream) == 0, cudaErrorStreamCaptureUnmatched,
                   "the capture began on another stream");
  const bool on_its_thread = capture->mode == cudaStreamCaptureModeRelaxed ||
                             capture->thread == std::this_thread::get_id();
  require_or_spoil(*capture, on_its_thread, cudaErrorStreamCaptureWrongThread,
                   "the capture began on another thread");

  capture->ended = true;
  std::erase(machine.captures, capture);
  for (const auto& branch : capture->branches) branch.stream->capture.reset();
  check_unspoilt(*capture);
  for (std::size_t i = 0; i < capture->branches.size(); ++i) {
    require(capture->branches[0].seen[i] == capture->branches[i].seen[i],
            cudaErrorStreamCaptureUnjoined,
            "the first stream has not waited for all the work of the streams that joined it");
  }
  return std::move(capture->steps);
}

void capture_work(Machine& machine, StreamState& stream, const StreamWork& work) {
  Capture& capture = *stream.capture;
  check_unspoilt(capture);
  const std::size_t branch = branch_of(stream);
  ++capture.branches[branch].seen[branch];
  capture.steps.push_back({Step::Kind::work, branch, work});
  machine.spend(captured_call_name, captured_call_ms);
}

void capture_record(StreamState& stream, EventState& event) {
  Capture& capture = *stream.capture;
  check_unspoilt(capture);
  const std::size_t branch = branch_of(stream);
  event.captured = {stream.capture, capture.steps.size(), capture.branches[branch].seen};
  capture.steps.push_back({Step::Kind::record, branch});
}

void capture_wait(StreamState& stream, const EventState& event) {
  if (!event.captured) {
    return require_or_spoil(*stream.capture, !event.recorded, cudaErrorStreamCaptureIsolation,
                            "the event was recorded outside the capture");
  }
  const auto& [capture, record, seen] = *event.captured;
  if (capture->ended) refuse_captured_event(event);
  check_unspoilt(*capture);
  require_or_spoil(*capture, !is_default(stream), cudaErrorStreamCaptureUnsupported,
                   "the default stream cannot join a capture");
  if (!stream.capture) join(capture, stream);
  require_or_spoil(*stream.capture, stream.capture == capture, cudaErrorStreamCaptureMerge,
                   "the event belongs to another capture");
  const std::size_t branch = branch_of(stream);
  auto& own = capture->branches[branch].seen;
  for (std::size_t i = 0; i < seen.size(); ++i) own[i] = std::max(own[i], seen[i]);
  capture->steps.push_back({.kind = Step::Kind::wait, .branch = branch, .record = record});
}

void refuse_during_capture(Machine& machine, bool even_if_relaxed) {
  for (const auto& capture : machine.captures) {
    const bool forbids = capture->mode == cudaStreamCaptureModeGlobal ||
                         (capture->mode == cudaStreamCaptureModeThreadLocal &&
                          capture->thread == std::this_thread::get_id());
    require_or_spoil(*capture, !forbids && !even_if_relaxed, cudaErrorStreamCaptureUnsupported,
                     "a stream is being captured, and a graph cannot hold a call that waits, or "
                     "that allocates or frees outside a stream");
  }
}

void refuse_implicit_wait(Machine& machine, const StreamState& stream) {
  if (!is_default(stream)) return;
  for (const auto& capture : machine.captures) {
    const bool blocks = std::ranges::any_of(capture->branches, [](const Capture::Branch& branch) {
      return branch.stream->stream.kind() == sluice::Lane::Kind::blocking_stream;
    });
    require_or_spoil(*capture, !blocks, cudaErrorStreamCaptureImplicit,
                     "it uses the default stream while a blocking stream is being captured");
  }
}

void refuse_captured_event(const EventState& event) {
  if (!event.captured) return;
  Capture& capture = *event.captured->capture;
  require_or_spoil(capture, false, capture.ended ? cudaErrorInvalidValue : cudaErrorCapturedEvent,
                   "the event was last recorded in a capture, so it marks no point in a stream");
}

}  // namespace course::stand_in
