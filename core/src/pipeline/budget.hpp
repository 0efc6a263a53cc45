#pragma once

#include <cstdint>

#include "pipeline/choice.hpp"

namespace sluice::detail {

/// The bytes of a job that will pass through the ring.
struct Staged {
  std::uint64_t up = 0;
  std::uint64_t down = 0;
};

/// Sets the choice's budgets, streams and rings, and shrinks its chunk and depth to fit, where the
/// schedule left them open. Throws `InputError`, with the size needed, if nothing fits.
void fit_budgets(const Flow& flow, const UserMemory& memory, const Schedule& schedule,
                 Staged staged, Resources& resources, Choice& choice);

}  // namespace sluice::detail
