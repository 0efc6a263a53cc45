#include "io/png_appearance.hpp"

#include <zlib.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>

#include "io/bytes.hpp"
#include "io/exif.hpp"
#include "io/image.hpp"

namespace sluice::io {
namespace {

/// An iCCP chunk is a name, two bytes of 0, and the deflated profile. Empty if that cannot be read.
std::string profile_in(std::string_view chunk) {
  const std::size_t name_bytes = chunk.find('\0');
  if (name_bytes == std::string_view::npos || name_bytes + 2 > chunk.size()) return {};
  chunk.remove_prefix(name_bytes + 2);
  uLongf size = max_profile_bytes;
  const auto profile = std::make_unique_for_overwrite<char[]>(size);
  const int status = uncompress(reinterpret_cast<Bytef*>(profile.get()), &size,
                                reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  return {profile.get(), status == Z_OK ? size : 0};
}

std::string profile_chunk(std::string_view profile) {
  uLongf size = compressBound(profile.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(profile.data()), profile.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  return std::string("ICC profile").append(2, '\0').append(packed, 0, size);
}

/// Whether the chunk is absent, or its numbers are within 0.01 of `expected`. They count 0.00001.
bool is_near(const PngChunks& chunks, const std::string& name, std::span<const int> expected) {
  const auto chunk = chunks.find(name);
  for (std::size_t i = 0; chunk != chunks.end() && i < expected.size(); ++i) {
    const std::uint64_t number = number_at(chunk->second, 4 * i, 4, std::endian::big);
    if (std::abs(static_cast<std::int64_t>(number) - expected[i]) > 1000) return false;
  }
  return true;
}

/// A viewer heeds the first there is of cICP, iCCP and sRGB, and only else gAMA and cHRM.
bool colour_chunks_matter(const PngChunks& chunks) {
  constexpr std::array srgb_gamma{45455};
  constexpr std::array srgb_primaries{31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};
  if (chunks.contains("cICP")) return true;
  if (chunks.contains("iCCP") || chunks.contains("sRGB")) return false;
  return !is_near(chunks, "gAMA", srgb_gamma) || !is_near(chunks, "cHRM", srgb_primaries);
}

}  // namespace

Appearance appearance_in(const PngChunks& chunks) {
  Appearance appearance;
  ColourSpace& colours = appearance.colour_space;
  for (const auto& [name, content] : chunks) {
    if (name == "eXIf") {
      appearance.orientation = orientation_in(content);
    } else if (name == "acTL") {
      appearance.lost.emplace_back("animation");
    } else if (name == "iCCP") {
      colours.icc_profile = profile_in(content);
      if (colours.icc_profile.empty()) appearance.lost.emplace_back(unreadable_profile);
    } else {
      colours.png_chunks[name] = content;
    }
  }
  colours.png_chunks_matter = colour_chunks_matter(chunks);
  return appearance;
}

PngChunks png_chunks_of(const Appearance& appearance) {
  const ColourSpace& colours = appearance.colour_space;
  PngChunks chunks = colours.png_chunks;
  if (!colours.icc_profile.empty()) chunks["iCCP"] = profile_chunk(colours.icc_profile);
  if (appearance.orientation != 1) chunks["eXIf"] = exif_with(appearance.orientation);
  for (const std::uint16_t sample : appearance.transparent_colour)
    chunks["tRNS"] += big_endian_bytes(sample, 2);
  return chunks;
}

}  // namespace sluice::io
