#pragma once

#include <cstdint>

#include <sluice/graph/source.hpp>
#include <sluice/note.hpp>
#include <sluice/pipeline/array.hpp>
#include <sluice/units.hpp>

namespace sluice::io {

/// The values of `array`, which the seekable `stored` holds in Fortran order, in C order.
///
/// A reader that is asked for each value once, in any order and in pieces of any size, reads at
/// most three times the bytes of `stored`, those of its temporary file included. If it needs such a
/// file and cannot make one, it gives a note and reads more. Each of its two ways of reading takes
/// about `memory_bytes`.
Source from_fortran_order(const Source& stored, const Array& array,
                          const NoteHandler& note = ignore_note,
                          std::uint64_t memory_bytes = 128_MiB);

}  // namespace sluice::io
