#include "pipeline/run/step_order.hpp"

#include <algorithm>

namespace sluice::detail {

StepOrder::StepOrder(const PipelineAnalysis& analysis, std::size_t stage, Span own,
                     std::uint64_t length)
    : steps_(*analysis.steps[stage]),
      reach_(analysis.reach[stage]),
      last_step_(std::max<std::uint64_t>(analysis.spec.stages[stage].steps, 1) - 1),
      own_(own),
      length_(static_cast<std::int64_t>(length)),
      wave_(own) {
  // The first chunk has to build up the whole front, from items that are still being uploaded. It
  // does so in waves, each of which needs twice the items of the one before.
  if (steps_.resumes && own.first == 0) {
    wave_.end = -static_cast<std::int64_t>(reach_.after + last_step_ * steps_.growth.after);
    begin_wave(own.end);
  }
  skip_empty_calls();
}

std::int64_t StepOrder::end_for(std::int64_t front) const {
  const auto lead =
      static_cast<std::int64_t>(reach_.after + (last_step_ - step_) * steps_.growth.after);
  return std::clamp<std::int64_t>(front + lead, 0, length_);
}

Span StepOrder::items() const {
  if (steps_.resumes && !is_last()) return {end_for(wave_.first), end_for(wave_.end)};
  const std::uint64_t before = reach_.before + (last_step_ - step_) * steps_.growth.before;
  return {std::max<std::int64_t>(own_.widened({before, 0}).first, 0), end_for(own_.end)};
}

void StepOrder::begin_wave(std::int64_t first_step_end) {
  step_ = 0;
  const auto lead = static_cast<std::int64_t>(reach_.after + last_step_ * steps_.growth.after);
  wave_ = {wave_.end,
           first_step_end >= length_ ? own_.end : std::min(first_step_end - lead, own_.end)};
}

void StepOrder::advance() {
  ++step_;
  skip_empty_calls();
}

void StepOrder::skip_empty_calls() {
  for (;;) {
    // No later step of this wave has any items either.
    const bool ends_wave = is_last() || end_for(wave_.end) == 0;
    if (ends_wave && wave_.end != own_.end) {
      step_ = 0;
      begin_wave(2 * end_for(wave_.end));
    } else if (is_last() || items().size() != 0) {
      return;
    } else {
      // The step has reached the job's end, and so have all that lead by at least the items left.
      const auto left = static_cast<std::uint64_t>(length_ - wave_.first);
      step_ = std::max(step_ + 1, last_step_ - std::min(last_step_, left / steps_.growth.after));
    }
  }
}

}  // namespace sluice::detail
