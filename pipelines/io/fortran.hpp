#pragma once

#include <cstdint>

#include <sluice/graph/source.hpp>
#include <sluice/pipeline/array.hpp>
#include <sluice/units.hpp>

namespace sluice::io {

/// The values of `array`, which the seekable `stored` holds in Fortran order, in C order. A reader
/// keeps the four bands that were used last, of at most `band_bytes` each.
Source from_fortran_order(const Source& stored, const Array& array,
                          std::uint64_t band_bytes = 32_MiB);

}  // namespace sluice::io
