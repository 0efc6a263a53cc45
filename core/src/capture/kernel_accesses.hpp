#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/allocations.hpp"

namespace sluice::capture {

/// Guesses what kernels touch: the byte that each pointer argument points to, which a kernel only
/// reads if the parameter is `const`. A false alarm is worse than a miss, so a pointer that may be
/// the base of an offset or the end of a range tells nothing.
class KernelAccesses {
 public:
  /// `parameters` are the kernel's, and `call` must outlive this.
  std::vector<TracedAccess> guess(OperationId id, const Call& call,
                                  const std::vector<std::string>& parameters,
                                  const Allocations& allocations);

  /// Takes back the guesses whose pointer, now that all launches are known, may be a base address.
  void drop_base_addresses(Trace& trace) const;

 private:
  struct Launch {
    OperationId id;
    const Call* call;
  };

  /// By the trace's address for a pointer, the launches that got it.
  std::map<std::uint64_t, std::vector<Launch>> launches_;
};

}  // namespace sluice::capture
