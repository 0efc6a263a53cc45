#include "pipeline/programs/split_rows.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

/// Whether chunks of whole rows would be too few to overlap well, or would crowd a budget.
bool rows_are_too_large(const Array& array, const Schedule& schedule) {
  if (array.values() == 0) return false;
  constexpr std::uint64_t enough_rows = 16;
  std::uint64_t most = array.items() < enough_rows ? 256_KiB : 8_MiB;
  // A budget must hold several slots, each with a row of several channels, some of a wider type.
  for (const auto budget : {schedule.device_memory, schedule.pinned_memory}) {
    if (budget) most = std::min<std::uint64_t>(most, *budget / 64);
  }
  return array.width() > 1 && array.bytes() / array.items() > most;
}

}  // namespace

std::uint64_t settle_width(const Array& array, Schedule& schedule) {
  if (!schedule.split_rows.has_value() && !schedule.chunk && rows_are_too_large(array, schedule))
    schedule.split_rows = true;
  // Rows of no values still need a width.
  return schedule.split_rows == true ? 1 : std::max<std::uint64_t>(array.width(), 1);
}

}  // namespace sluice::detail
