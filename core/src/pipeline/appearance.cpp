#include <sluice/pipeline/appearance.hpp>

#include <fmt/format.h>

#include <utility>

namespace sluice {

Appearance keep_only(Appearance appearance, const AppearanceParts& kept) {
  auto& lost = appearance.lost;
  if (!kept.orientation && appearance.orientation != 1)
    lost.push_back(fmt::format("EXIF orientation ({})", std::exchange(appearance.orientation, 1)));
  if (!kept.largest_value && appearance.largest_value) {
    lost.push_back(fmt::format("largest value ({})", *appearance.largest_value));
    appearance.largest_value.reset();
  }
  if (!kept.transparent_colour && !appearance.transparent_colour.empty()) {
    lost.emplace_back("transparent colour");
    appearance.transparent_colour.clear();
  }
  ColourSpace& colours = appearance.colour_space;
  if (!kept.icc_profile && !colours.icc_profile.empty()) {
    lost.emplace_back("colour profile");
    colours.icc_profile.clear();
  }
  if (!kept.png_chunks) {
    if (std::exchange(colours.png_chunks_matter, false)) lost.emplace_back("gamma and primaries");
    colours.png_chunks.clear();
  }
  return appearance;
}

void note_losses(std::string_view file, const Appearance& appearance, const NoteHandler& note) {
  if (appearance.lost.empty()) return;
  note(fmt::format("{}: it may look different, since it does not carry the input's {}", file,
                   fmt::join(appearance.lost, ", or its ")));
}

}  // namespace sluice
