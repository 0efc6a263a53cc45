// PGM and PPM.
#pragma once

#include <string_view>

#include <sluice/io.hpp>

namespace sluice::io {

/// Whether a file that begins with `start` may be in one of Netpbm's formats.
bool begins_like_pnm(std::string_view start);

/// `file` begins like one. Throws `BadHeader` if no header follows.
ArrayFile open_pnm(const Source& file, const NoteHandler& note = ignore_note);

/// `extension` is ".pgm" for grey, ".ppm" for RGB or ".pnm" for either. Where `appearance` has a
/// largest value, writing a sample above it throws `InputError`.
Sink create_pnm(const Sink& file, const Array& array, std::string_view extension,
                const Appearance& appearance = {});

}  // namespace sluice::io
