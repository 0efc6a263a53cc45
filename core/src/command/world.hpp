#pragma once

#include <memory>

#include <sluice/pipeline/team.hpp>

namespace sluice::command {

/// The ranks that a launcher such as mpirun has started. Null, and MPI is not even loaded, for a
/// process on its own. Throws `InputError` if there are several but MPI cannot be loaded.
std::shared_ptr<Team> join_world();

}  // namespace sluice::command
