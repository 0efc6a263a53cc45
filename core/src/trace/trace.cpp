#include <sluice/trace/trace.hpp>

#include <algorithm>
#include <array>
#include <limits>

namespace sluice {

std::string_view to_string(Memory memory) {
  constexpr std::array names{"pageable", "pinned", "partly pinned", "managed", "device"};
  return names.at(static_cast<std::size_t>(memory));
}

std::string site_of(const Operation& operation) {
  if (!operation.site.empty() || operation.where.line() == 0) return operation.site;
  return std::string(operation.where.file_name()) + ':' + std::to_string(operation.where.line());
}

Interval extent(const Trace& trace) {
  if (trace.operations.empty()) return {};
  Interval all{.start = std::numeric_limits<double>::infinity()};
  for (const Operation& operation : trace.operations) {
    // Times that were never set are all zero.
    for (const Interval& part : {operation.call, operation.time}) {
      if (part.end <= 0) continue;
      all = {std::min(all.start, part.start), std::max(all.end, part.end)};
    }
  }
  return {std::min(all.start, all.end), all.end};
}

}  // namespace sluice
