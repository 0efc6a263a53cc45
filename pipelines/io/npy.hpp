#pragma once

#include <string_view>

#include <sluice/io.hpp>

namespace sluice::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// `file` begins with the signature.
ArrayFile open_npy(const Source& file, const NoteHandler& note = ignore_note);

Sink create_npy(const Sink& file, const Array& array);

}  // namespace sluice::io
