// The rates of a random job, and its tail.

#include "properties/random_job.hpp"

namespace sluice::test {

void RandomJob::choose_rates() {
  period_ = choose_.among({1U, 1U, 2U, 6U, 12U, 35U});
  if (period_ == 1) return;
  tail_ = choose_.among({Tail::refuse, Tail::drop, Tail::pad, Tail::pad});
  if (tail_ != Tail::pad) items_ -= items_ % period_;
  if (tail_ == Tail::drop) features_.insert("dropped tail");
  if (items_ % period_ != 0) features_.insert("padded tail");
}

std::uint64_t RandomJob::any_rate() {
  std::uint64_t every = period_ == 1 ? 1 : choose_.between(1, static_cast<std::uint32_t>(period_));
  while (period_ % every != 0) --every;
  return every;
}

/// Only an input at the job's own rate tells a length that is to be padded.
std::uint64_t RandomJob::input_rate() {
  const std::uint64_t every = tail_ == Tail::pad && !length_is_exact_ ? 1 : any_rate();
  if (every != 1) features_.insert("input with a rate");
  return every;
}

std::uint64_t RandomJob::items_with_tail(std::uint64_t every) {
  return items_at(every) + (tail_ == Tail::drop ? random_() % (period_ / every) : 0);
}

ChannelOptions RandomJob::input_options(const Dense& input) {
  const bool gives_tail = !std::exchange(tail_is_given_, true);
  return {.width = input.width, .every = input.every, .tail = gives_tail ? tail_ : Tail::refuse};
}

/// The stages may not have used all rates, and yet the tail was made for that period.
void RandomJob::declare_period() {
  job_.channel<Value>({.every = period_, .tail = tail_is_given_ ? Tail::refuse : tail_});
}

}  // namespace sluice::test
