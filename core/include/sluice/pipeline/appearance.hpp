#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/note.hpp>

namespace sluice {

/// Which colours a picture's samples stand for, where its file says so.
struct ColourSpace {
  /// The bytes of an ICC profile; empty if there is none.
  std::string icc_profile{};
  /// The content of PNG's chunks gAMA, cHRM, sRGB and cICP, by their names.
  std::map<std::string, std::string> png_chunks{};
  /// False if those chunks say no more than a viewer assumes without them, which is sRGB.
  bool png_chunks_matter = false;

  bool operator==(const ColourSpace&) const = default;
};

/// What an array's axes stand for.
enum class Axes {
  /// Its file does not say.
  plain,
  /// Rows and columns, and then the samples of a pixel if there are several.
  picture,
  /// The pages of a volume, and then those of a picture.
  pages
};

/// What decides how a picture looks, beside its samples. It goes from an input file to an output
/// file, and is never applied to the samples. The default changes nothing.
struct Appearance {
  /// EXIF's number, 1 to 8, for how a viewer turns and mirrors the picture. 1 is as it is stored.
  std::uint16_t orientation = 1;
  /// The sample that is white, where that is not the largest of its type: 4095 for 12 bits.
  std::optional<std::uint16_t> largest_value{};
  /// One sample for each channel, or else empty. Pixels of just this colour are transparent.
  std::vector<std::uint16_t> transparent_colour{};
  ColourSpace colour_space{};
  /// What the input had and has been dropped on the way here, in words for `note_losses`.
  std::vector<std::string> lost{};
  Axes axes = Axes::plain;

  bool operator==(const Appearance&) const = default;
};

/// The parts of an `Appearance` that a program leaves true, or that a file format can hold.
struct AppearanceParts {
  bool orientation = false;
  bool largest_value = false;
  bool transparent_colour = false;
  bool icc_profile = false;
  bool png_chunks = false;
};

/// Drops the other parts, and adds to `lost` each of them that changed the look.
Appearance keep_only(Appearance appearance, const AppearanceParts& kept);

/// Gives one note that names all that `appearance` has lost on its way to `file`, if anything.
void note_losses(std::string_view file, const Appearance& appearance, const NoteHandler& note);

}  // namespace sluice
