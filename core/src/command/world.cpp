#include "command/world.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string_view>

#include <sluice/error.hpp>

#include "command/modules.hpp"

namespace sluice::command {
namespace {

namespace fs = std::filesystem;

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::uint64_t number_in(const char* name) {
  const std::string_view text = variable(name);
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// How many ranks an MPI launcher says that it has started. Unset if it says only that there are
/// ranks.
std::optional<std::uint64_t> launched_ranks() {
  // Open MPI; MPICH and its kin; MVAPICH.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"}) {
    if (const std::uint64_t ranks = number_in(name)) return ranks;
  }
  if (variable("PMIX_RANK").empty()) return 1;
  const std::uint64_t tasks = number_in("SLURM_STEP_NUM_TASKS");
  return tasks != 0 ? std::optional(tasks) : std::nullopt;
}

std::shared_ptr<Team> start_mpi() {
  // Global, because MPI's own plug-ins look its symbols up.
  void* const module =
      ::dlopen(find_module("libsluice_mpi_module.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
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

/// What decides the values of a rank's share, beside its job's outline.
std::string inputs_and_options(const Call& call) {
  std::vector<std::string> words;
  words.reserve(call.inputs.size() + call.options.size());
  std::error_code ignored;
  for (const fs::path& input : call.inputs)
    words.push_back(fs::weakly_canonical(fs::absolute(input, ignored), ignored));
  for (const auto& [name, value] : call.options) {
    if (!value.empty()) words.push_back(fmt::format("--{} {}", name, value));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

World join_world() {
  if (variable("SLUICE_MPI") == "0") return {};
  const std::optional<std::uint64_t> ranks = launched_ranks();
  if (ranks == 1U) {
    const std::uint64_t tasks = number_in("SLURM_STEP_NUM_TASKS");
    // Under mpirun, Slurm's count is that of the launcher's own helpers.
    if (tasks < 2 || !variable("OMPI_COMM_WORLD_SIZE").empty() || !variable("PMI_SIZE").empty())
      return {};
    return {.note = fmt::format("srun started {} tasks with no MPI, so each runs the whole job; "
                                "use srun --mpi=pmix to split it, or set SLUICE_MPI=0 if that is "
                                "meant",
                                tasks)};
  }
  World world{start_mpi()};
  // An MPI that does not know the launcher takes each process for a world of its own.
  if (world.team->place.ranks < ranks.value_or(number_in("PMIX_RANK") + 1)) {
    throw InputError(
        "this is one of several ranks, but its MPI does not see the others, so each would run the "
        "whole job; use the launcher of the MPI that Sluice was built with, or set SLUICE_MPI=0 "
        "to run each rank on its own");
  }
  return world;
}

void note_differing_ranks(const Call& call, Console& console) {
  const auto all = console.team->gather([&] { return inputs_and_options(call); });
  const auto odd = std::ranges::adjacent_find(all, std::not_equal_to{});
  if (odd == all.end()) return;
  console.note(fmt::format(
      "rank 0 has {}, but rank {} has {}, and the result is merged from a share of each; set "
      "SLUICE_MPI=0 to run each rank on its own",
      all.front(), odd - all.begin() + 1, odd[1]));
}

}  // namespace sluice::command
