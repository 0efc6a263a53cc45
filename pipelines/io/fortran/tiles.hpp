#pragma once

#include <cstdint>
#include <vector>

#include <sluice/graph/source.hpp>

#include <sluice/graph/temporary_file.hpp>

namespace sluice::io {

/// Writes the array that `file` holds in Fortran order to `copy`, in C order. Each byte is read
/// once and written once, in about `memory_bytes`. Throws `Cancelled` if the caller's run stops.
void copy_in_c_order(Reader& file, const std::vector<std::uint64_t>& shape, std::size_t value_bytes,
                     std::uint64_t memory_bytes, const TemporaryFile& copy);

}  // namespace sluice::io
