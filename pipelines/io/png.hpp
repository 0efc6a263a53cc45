#pragma once

#include <string_view>

#include <sluice/io.hpp>

namespace sluice::io {

/// Without the line ends that follow, so that a file mangled as text is reported as a damaged PNG.
inline constexpr std::string_view png_signature = "\x89PNG";

/// Throws `BadHeader` unless `file` begins with the whole signature.
ArrayFile open_png(const Source& file);

Sink create_png(const Sink& file, const Array& array, const Appearance& appearance = {});

}  // namespace sluice::io
