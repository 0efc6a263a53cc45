#pragma once

#include "kit.hpp"

namespace kit {

/// One step of a random number generator: `x * times + plus`.
struct Step {
  Value times = 1;
  Value plus = 0;
};

/// `work` repeats this step so often that it lasts about as long as a copy, on most GPUs.
constexpr Step one_step{1664525, 1013904223};
constexpr unsigned steps_in_work = 1200;

/// The grid of `narrow_work`.
constexpr unsigned narrow_blocks = 8;

/// What `work` makes of one value. The steps compose into one, so the host need not repeat them.
inline Value scrambled(Value x) {
  constexpr Step all = [] {
    Step step;
    for (unsigned i = 0; i < steps_in_work; ++i)
      step = {step.times * one_step.times, step.plus * one_step.times + one_step.plus};
    return step;
  }();
  return x * all.times + all.plus;
}

}  // namespace kit
