#include "trace/well_formed.hpp"

#include <fmt/format.h>

#include <sluice/error.hpp>

namespace sluice::detail {

void check_well_formed(const Trace& trace) {
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    const Operation& operation = trace.operations[id];
    if (operation.lane >= trace.lanes.size()) {
      throw InputError(fmt::format("operation {} is on lane {}, but the trace has {}; add the lane",
                                   id, operation.lane, trace.lanes.size()));
    }
    if (operation.issuer != 0 && (operation.issuer >= trace.lanes.size() ||
                                  trace.lanes[operation.issuer].kind != Lane::Kind::issuer)) {
      throw InputError(
          fmt::format("operation {} is issued by lane {}, which is no issuer; name one that is", id,
                      operation.issuer));
    }
    for (const OperationId other : operation.after) {
      if (other < id) continue;
      throw InputError(fmt::format(
          "operation {} comes after operation {}, which is not earlier; keep program order", id,
          other));
    }
  }
}

}  // namespace sluice::detail
