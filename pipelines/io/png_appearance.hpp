// An `Appearance` as the chunks of a PNG.
#pragma once

#include <map>
#include <string>

#include <sluice/pipeline/appearance.hpp>

namespace sluice::io {

/// The content of chunks, by their names.
using PngChunks = std::map<std::string, std::string>;

/// The chunks that `appearance_in` reads, as libpng takes a list: each name with a 0 after it.
inline constexpr char png_appearance_chunks[] = "acTL\0cHRM\0cICP\0eXIf\0gAMA\0iCCP\0sRGB";

/// All but the transparent colour, which depends on the depth of the samples.
Appearance appearance_in(const PngChunks& chunks);

/// All but the largest value, which PNG cannot hold.
PngChunks png_chunks_of(const Appearance& appearance);

}  // namespace sluice::io
