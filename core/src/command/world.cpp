#include "command/world.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include <sluice/error.hpp>

namespace sluice::command {
namespace {

namespace fs = std::filesystem;

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool has_peers() {
  // Open MPI; MPICH and its kin; Slurm's srun.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (!variable(name).empty()) return variable(name) != "1";
  }
  return !variable("PMIX_RANK").empty() && variable("SLURM_STEP_NUM_TASKS") != "1";
}

fs::path find_module() {
  const char* const name = "libsluice_mpi_module.so";
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& path : {folder / name, folder / SLUICE_BIN_TO_LIB / name}) {
    if (fs::exists(path, ignored)) return path;
  }
  return name;
}

}  // namespace

std::shared_ptr<Team> join_world() {
  if (!has_peers() || variable("SLUICE_MPI") == "0") return nullptr;
  // Global, because MPI's own plug-ins look its symbols up.
  void* const module = ::dlopen(find_module().c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const join = module != nullptr ? ::dlsym(module, "sluice_join_world") : nullptr;
  if (join == nullptr) {
    throw InputError(
        fmt::format("this is one of several ranks, but MPI cannot be loaded ({}); build with MPI, "
                    "or set SLUICE_MPI=0 to run each rank on its own",
                    ::dlerror()));
  }
  std::shared_ptr<Team> world;
  reinterpret_cast<void (*)(std::shared_ptr<Team>*)>(join)(&world);
  return world;
}

}  // namespace sluice::command
