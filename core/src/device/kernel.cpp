#include <sluice/device/kernel.hpp>

#include <fmt/format.h>

#include <sluice/error.hpp>

#include "device/backend.hpp"

namespace sluice::detail {

void throw_too_many_blocks(std::uint64_t blocks) {
  throw InputError(fmt::format(
      "a grid of {} blocks passes CUDA's limit of 2^31 - 1; use smaller chunks", blocks));
}

void check_body(Backend backend, const std::string& what, bool on_gpu, bool on_cpu) {
  if (backend == Backend::cuda && !on_gpu) {
    throw InputError(fmt::format(
        "{} has no GPU code; compile the file that defines it with nvcc, or use the cpu backend",
        what));
  }
  if (backend == Backend::cpu && !on_cpu) {
    throw InputError(fmt::format(
        "{} has no body for the cpu backend; give it one with on_cpu, or run it on a GPU", what));
  }
}

}  // namespace sluice::detail
