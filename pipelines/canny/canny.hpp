#pragma once

#include <cstdint>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// Thresholds on |dx| + |dy|. As in OpenCV they are put in order, then rounded down.
struct CannyOptions {
  double low = 50;
  double high = 150;
};

/// OpenCV's Canny with an aperture of 3: rows by columns of uint8, 255 on an edge. `array` is an
/// image of uint8 or uint16 with up to 4 channels, or else this throws `InputError`. Between its
/// two passes the program holds 2 bits a pixel on the host.
Program canny_program(const Array& array, const CannyOptions& options = {});

void canny_reference(const Array& array, const CannyOptions& options, const Ports& ports);

/// Generated hills and hollows, whose slopes give both strong edges and long weak ones.
command::Input hills(const Array& array);

command::Entry canny_entry();

}  // namespace sluice::pipelines
