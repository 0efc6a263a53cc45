#pragma once

#include <sluice/graph/source.hpp>

namespace sluice::detail {

/// `floats`, which is memory, such that `stored_float16` gives `stored`: the same values in 16
/// bits. It replaces the source's `owner`.
Source with_float16_twin(Source floats, Source stored);

}  // namespace sluice::detail
