#include "command/modules.hpp"

namespace sluice::command {

std::filesystem::path find_module(const char* name) {
  std::error_code ignored;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const auto& path : {folder / name, folder / SLUICE_BIN_TO_LIB / name}) {
    if (std::filesystem::exists(path, ignored)) return path;
  }
  return name;
}

}  // namespace sluice::command
