#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "capture/tracer/log.hpp"

namespace sluice::tracer {

/// Numbers the kernels of the process, and reads their arguments. Any thread may use this.
class Kernels {
 public:
  explicit Kernels(Log& log) : log_(log) {}

  /// Writes the name to the log if it is new.
  std::uint32_t number(const char* name);

  /// Adds "kernel" and "arguments" to the record of a launch. An argument of up to 8 bytes is given
  /// as it is, and a larger one as a hash. `arguments` and `extra` are as in `cuLaunchKernel`.
  void describe_launch(Line& line, CUfunction function, const char* name, void** arguments,
                       void** extra);

  /// Call this when a module is unloaded, since CUDA may give its handles to other kernels.
  void forget_handles();

 private:
  struct Parameter {
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };
  struct Signature {
    std::uint32_t kernel = 0;
    std::vector<Parameter> parameters{};
  };

  std::shared_ptr<const Signature> signature(CUfunction function, const char* name);

  Log& log_;
  std::mutex mutex_;
  std::map<std::string, std::uint32_t, std::less<>> numbers_;
  std::map<std::pair<CUfunction, const char*>, std::shared_ptr<const Signature>> signatures_;
};

}  // namespace sluice::tracer
