#pragma once

#include <string_view>

namespace sluice {

/// How tasks are placed on streams.
enum class Layout {
  /// One stream: nothing overlaps.
  sync,
  /// A stream per chunk, issued chunk by chunk.
  depth_first,
  /// A stream per chunk, issued as all uploads, all kernels, all downloads.
  breadth_first,
  /// One stream each for uploads, kernels and downloads.
  engines,
  /// Maps work on pinned memory where it lies; what else there is runs as under `engines`.
  zero_copy,
};

/// As on the command line: "depth-first".
std::string_view to_string(Layout layout);

/// The reverse. Throws `InputError`.
Layout parse_layout(std::string_view name);

}  // namespace sluice
