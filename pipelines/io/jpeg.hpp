#pragma once

#include <string_view>

#include <sluice/io.hpp>

namespace sluice::io {

inline constexpr std::string_view jpeg_signature = "\xff\xd8\xff";

/// Throws `BadHeader` if the markers do not lead to a frame.
ArrayFile open_jpeg(const Source& file);

Sink create_jpeg(const Sink& file, const Array& array, const Appearance& appearance = {});

}  // namespace sluice::io
