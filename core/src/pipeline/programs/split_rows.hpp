#pragma once

#include <cstdint>

#include <sluice/pipeline/array.hpp>
#include <sluice/pipeline/schedule.hpp>

namespace sluice::detail {

/// The width of the channels of a job that goes value by value: that of a row, or 1 where rows are
/// too large to make good chunks. Sets `split_rows` where it has chosen the latter.
std::uint64_t settle_width(const Array& array, Schedule& schedule);

}  // namespace sluice::detail
