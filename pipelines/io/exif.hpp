// EXIF, as JPEG and PNG hold it: a TIFF header, and a directory of tagged values.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sluice::io {

/// From 1 to 8. It is 1 where `exif` has none or is malformed, since viewers then turn nothing.
std::uint16_t orientation_in(std::string_view exif);

/// EXIF that holds nothing else. The rest of an input's, such as its thumbnail, would be untrue of
/// an output.
std::string exif_with(std::uint16_t orientation);

}  // namespace sluice::io
