#pragma once

#include <cstdint>

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

using ops::CannyOptions;

/// `ops::canny`: rows by columns of uint8. `array` is an image of uint8 or uint16 with up to 4
/// channels, or else this throws `InputError`.
Program canny_program(const Array& array, CannyOptions options = {});

/// Throws `InputError` for thresholds, a white or pixels that `ops::canny` does not take.
void check_canny(const CannyOptions& options);

/// The most rows in a chunk, whose pixels are numbered in 32 bits.
std::uint64_t most_canny_rows(std::uint64_t columns);

void canny_reference(const Array& array, const CannyOptions& options, const Ports& ports);

/// Generated hills and hollows, whose slopes give both strong edges and long weak ones.
command::Input hills(const Array& array);

/// For `Entry::kernels`.
std::vector<Launch> canny_kernels();

command::Entry canny_entry();

}  // namespace sluice::pipelines
