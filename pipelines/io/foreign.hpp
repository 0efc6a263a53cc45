// Formats that are not read, or not under --dtype, recognised only so that a message can name them.
#pragma once

#include <optional>
#include <string_view>

#include <sluice/graph/source.hpp>

namespace sluice::io {

struct ForeignFormat {
  /// Follows "it is": "a zip archive".
  std::string_view name;
  /// How to get an array or an image from such a file.
  std::string_view way_out;
};

/// What `file` seems to be, by its start. Raw values can look like any of these by chance.
std::optional<ForeignFormat> foreign_format_of(const Source& file);

}  // namespace sluice::io
