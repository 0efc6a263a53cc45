#pragma once

// What there is to know about a GPU and its set-up, beyond what a run needs.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <sluice/device/device.hpp>

namespace sluice {

/// Something about this machine that keeps a GPU from being used, or its streams from overlapping.
struct Problem {
  std::string text{};
  std::string cure{};
};

/// A name and a value, both for people.
using Facts = std::vector<std::pair<std::string, std::string>>;

struct Installation {
  /// Of the driver and the runtime.
  Facts versions{};
  /// The properties and limits of each GPU that CUDA sees.
  std::vector<Facts> gpus{};
  std::vector<Problem> problems{};
};

/// Works without a GPU, a driver or the toolkit: what is missing is among the problems.
Installation inspect_installation();

/// How a `__global__` function is launched.
struct Launch {
  std::string name{};
  /// Null where nvcc did not compile it.
  const void* kernel = nullptr;
  Count block_size = 256;
  /// The dynamic shared memory of each block.
  Count shared_bytes = 0;
};

/// For `occupancy`.
template <class... Parameters>
Launch launch_of(std::string name, void (*kernel)(Parameters...), Count block_size,
                 Count shared_bytes = 0) {
  return {std::move(name), reinterpret_cast<const void*>(kernel), block_size, shared_bytes};
}

struct Occupancy {
  /// Of each thread.
  int registers = 0;
  /// Of each block, static and dynamic.
  std::uint64_t shared_bytes = 0;
  /// How many blocks one multiprocessor holds at once.
  int blocks = 0;
  /// The warps of those blocks, as a share of the most that a multiprocessor can hold.
  double share = 0;
  /// What keeps another block out: "threads", "registers", "shared memory" or "blocks".
  std::string limit{};
};

/// How full the launch keeps a multiprocessor. Throws `InputError` on `cpu`, or for a launch with
/// no kernel or no threads.
Occupancy occupancy(const Device& device, const Launch& launch);

}  // namespace sluice
