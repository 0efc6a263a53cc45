#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include <sluice/model/profile.hpp>

#include "graph/execution_state.hpp"

namespace sluice::detail {

/// Bytes a millisecond each way, with both directions of a link busy.
struct LinkRates {
  double by_engines = 0;
  double by_kernel = 0;
};

/// All that a `Runtime` owns: what runs need, and what the automatic schedule knows of the machine.
/// Plans share it, and may outlive the runtime.
class RuntimeState : public ExecutionState {
 public:
  RuntimeState(std::vector<Device> devices, std::optional<std::uint32_t> threads, Profile rates)
      : ExecutionState(std::move(devices), threads), profile(std::move(rates)) {}

  const Profile profile;
  /// What `try_zero_copy` has measured.
  std::optional<LinkRates> link;
  std::mutex link_mutex;
  /// A run under way would spoil that measurement.
  std::atomic<std::uint64_t> runs_begun = 0;
  std::atomic<std::uint64_t> runs_ended = 0;
};

}  // namespace sluice::detail
