#pragma once

#include <memory>
#include <string>

#include <sluice/pipeline/team.hpp>

#include "command/console.hpp"

namespace sluice::command {

/// The ranks that a launcher such as mpirun has started.
struct World {
  /// Null, and MPI is not even loaded, for a process on its own.
  std::shared_ptr<Team> team{};
  /// For the user, where this is one of several processes that cannot reach each other.
  std::string note{};
};

/// Throws `InputError` if there are several ranks, but MPI cannot be loaded or does not see them.
World join_world();

/// Gives a note if the ranks have different input files or options, since each then does its share
/// of the items from its own. All ranks call it together.
void note_differing_ranks(const Call& call, Console& console);

}  // namespace sluice::command
