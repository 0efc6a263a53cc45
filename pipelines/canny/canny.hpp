#pragma once

#include <cstdint>
#include <optional>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

struct CannyOptions {
  /// Thresholds on |dx| + |dy|. As in OpenCV they are put in order, then rounded down.
  double low = 50;
  double high = 150;
  /// The sample that counts as 255; not 0. Unset: a sample counts as its highest byte.
  std::optional<std::uint16_t> white{};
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
