#pragma once

#include <cstdint>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// The defaults are NPP's box filter; `reflect` with `nearest` is OpenCV's.
struct BoxOptions {
  /// Odd, and at most `most_box_window`.
  Count window = 5;
  /// `clamp` or `reflect`.
  Edge border = Edge::clamp;
  /// Whether the mean is rounded to the nearest value, or down.
  bool nearest = false;
};

/// A tile's row must hold a window in shared memory.
constexpr std::uint64_t most_box_window = 4095;

/// The mean of the square window around each pixel, for each channel. Throws `InputError` unless
/// `array` is of uint8 or uint16 and the options are as above.
Program box_program(const Array& array, const BoxOptions& options = {});

void box_reference(const Array& array, const BoxOptions& options, const Ports& ports);

command::Entry box_entry();

}  // namespace sluice::pipelines
