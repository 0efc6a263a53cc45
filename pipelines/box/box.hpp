#pragma once

#include <cstdint>

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

using ops::BoxOptions;

/// A tile's row must hold a window in shared memory.
constexpr std::uint64_t most_box_window = 4095;

/// `ops::box` of the array as a `Raster`. Throws `InputError` unless it is of uint8 or uint16.
Program box_program(const Array& array, BoxOptions options = {});

void box_reference(const Array& array, const BoxOptions& options, const Ports& ports);

/// Throws `InputError` for a window or a border that `ops::box` does not take.
void check_box(const BoxOptions& options);

/// For `Entry::kernels`.
std::vector<Launch> box_kernels();

command::Entry box_entry();

}  // namespace sluice::pipelines
