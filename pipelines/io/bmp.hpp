#pragma once

#include <string_view>

#include <sluice/io.hpp>

namespace sluice::io {

/// Whether a file that begins with `start`, of 18 bytes or more, may be a BMP.
bool begins_like_bmp(std::string_view start);

/// `file` begins like one, and is seekable, since the bottom row mostly comes first.
ArrayFile open_bmp(const Source& file);

}  // namespace sluice::io
