#pragma once

#include <cstdint>
#include <vector>

#include <sluice/pipeline/detail/spec.hpp>
#include <sluice/pipeline/team.hpp>

#include "graph/transfer/endpoint.hpp"

namespace sluice::detail {

/// The outputs of which each rank writes its own items. They outlive a rank's own run, since none
/// may be finished before all ranks have succeeded.
class JointOutputs {
 public:
  /// Takes over `output`, and gives it a sink that writes but does not finish.
  void adopt(OutputSpec& output, std::uint64_t bytes);

  /// All ranks call it together.
  void open(Team& team);
  /// Rank 0 calls it after all the others have.
  FinishedSinks finish() const;
  /// What has not been committed is discarded.
  void close() noexcept;

 private:
  struct Output {
    Sink sink;
    std::uint64_t bytes;
    Endpoint endpoint{};
  };

  std::vector<Output> outputs_;
};

}  // namespace sluice::detail
