#pragma once

#include <cstdint>
#include <string>

#include <sluice/graph/source.hpp>

#include "graph/files/descriptor.hpp"

namespace sluice::detail {

/// What comes through `pipe` after its first `offset` bytes, as a source of unknown length. All its
/// readers share the one pipe, of which they can read only the start again.
Source read_pipe(Descriptor pipe, std::string name, std::uint64_t offset);

}  // namespace sluice::detail
