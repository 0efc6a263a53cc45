#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "device/backend.hpp"

namespace sluice::detail {

/// What the cpu backend has for a CUDA Graph. A launch puts the nodes on the stream one by one;
/// with a seed, in a random order that their edges allow.
class CpuGraph final : public CudaGraph {
 public:
  CpuGraph(BackendInterface& backend, std::vector<Node> nodes, std::optional<std::uint64_t> seed);

  /// Its copies hold nothing but addresses.
  bool is_current() const override { return true; }
  void launch(StreamHandle stream) override;

 private:
  BackendInterface& backend_;
  std::vector<Node> nodes_;
  std::optional<std::mt19937_64> random_;
};

}  // namespace sluice::detail
