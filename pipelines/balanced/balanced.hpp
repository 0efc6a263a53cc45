#pragma once

#include <cstdint>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// x becomes a x + c, modulo 2^32, `work` times over.
struct Recurrence {
  std::uint32_t work = 1;
  std::uint32_t a = 1664525;
  std::uint32_t c = 1013904223;
};

/// The work that makes the kernel about as long as the copies, where overlap gains most.
std::uint32_t balanced_work(const Profile& profile);

/// For an array of uint32.
Program balanced_program(const Array& array, const Recurrence& recurrence);

void balanced_reference(const Recurrence& recurrence, const Ports& ports);

command::Entry balanced_entry();

}  // namespace sluice::pipelines
