#pragma once

#include <filesystem>

namespace sluice::detail {

/// A file that is named `-` keeps its name, since release 0.1 read it.
inline bool is_standard_input(const std::filesystem::path& path) {
  std::error_code unknown;
  return path == "/dev/stdin" || (path == "-" && !std::filesystem::is_regular_file(path, unknown));
}

}  // namespace sluice::detail
