// TIFF, by libtiff. In a build without it, both functions throw an `InputError` that says so.
#pragma once

#include <string_view>

#include <sluice/io.hpp>

namespace sluice::io {

/// Either byte order, and BigTIFF.
inline bool begins_like_tiff(std::string_view start) {
  using namespace std::string_view_literals;
  return start.starts_with("II*\0"sv) || start.starts_with("MM\0*"sv) ||
         start.starts_with("II+\0\x08\0"sv) || start.starts_with("MM\0+\0\x08"sv);
}

/// `file` begins like one, and is seekable.
ArrayFile open_tiff(const Source& file, const NoteHandler& note = ignore_note);

Sink create_tiff(const Sink& file, const Array& array, const Appearance& appearance = {});

}  // namespace sluice::io
