#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/model/simulate.hpp>

namespace sluice {
namespace {

using Kind = Operation::Kind;

bool runs_user_code(const Operation& operation) {
  return operation.kind == Kind::kernel || operation.kind == Kind::host_task ||
         operation.kind == Kind::source || operation.kind == Kind::sink;
}

/// At least 1, so that operations that declare no bytes all cost the same.
double bytes_touched(const Operation& operation) {
  std::uint64_t bytes = 0;
  for (const TracedAccess& access : operation.accesses) bytes += access.bytes;
  if (bytes != 0) return static_cast<double>(bytes);
  return std::max({1.0, operation.cost.bytes, static_cast<double>(operation.bytes)});
}

}  // namespace

Trace with_measured_costs(Trace trace, const Trace& timed) {
  if (timed.times == Trace::Times::none) {
    throw InputError("the trace to take costs from has no times; record it on the cuda backend");
  }
  struct Total {
    double ms = 0;
    double bytes = 0;
  };
  std::map<std::pair<Kind, std::string_view>, Total> totals;
  for (const Operation& operation : timed.operations) {
    // A zero-copy kernel's time is the link's, which the model adds itself.
    if (!runs_user_code(operation) || operation.link_up + operation.link_down != 0) continue;
    Total& total = totals[{operation.kind, operation.name}];
    total.ms += operation.time.length() * std::min(operation.parts, timed.workers);
    total.bytes += bytes_touched(operation);
  }
  for (Operation& operation : trace.operations) {
    const auto found = totals.find({operation.kind, operation.name});
    if (found == totals.end()) continue;
    operation.cost = {.ms = found->second.ms * bytes_touched(operation) / found->second.bytes};
  }
  return trace;
}

}  // namespace sluice
