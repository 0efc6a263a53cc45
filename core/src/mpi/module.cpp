// What a command loads under mpirun, so that it needs no libmpi otherwise.

#include <sluice/mpi/team.hpp>

/// Starts MPI. Releasing the team ends it, which waits for all ranks.
extern "C" void sluice_join_world(std::shared_ptr<sluice::Team>* world) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  const auto team = sluice::mpi::team(MPI_COMM_WORLD);
  *world = {team.get(), [kept = team](sluice::Team*) mutable {
              kept.reset();
              MPI_Finalize();
            }};
}
