#pragma once

// Link `sluice::mpi`.

#include <mpi.h>

#include <memory>

#include <sluice/pipeline/team.hpp>

namespace sluice::mpi {

/// The ranks of `communicator`, for `RuntimeOptions::team`. All of them call it, after
/// `MPI_Init_thread`. Sluice talks on a duplicate, from the thread that prepares or runs, so
/// `MPI_THREAD_FUNNELED` will do; `Plan::start` needs `MPI_THREAD_SERIALIZED`.
std::shared_ptr<Team> team(MPI_Comm communicator);

}  // namespace sluice::mpi
