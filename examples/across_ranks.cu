// One job on all the ranks of a communicator:  mpirun -n 4 example_across_ranks

#include <iostream>

#include <sluice/mpi/team.hpp>
#include <sluice/sluice.hpp>

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  constexpr std::uint64_t n = 1'000'000;

  // [ranks]
  sluice::Pipeline job;
  const auto square = [] SLUICE_FN(std::uint64_t i) { return i * i; };
  const auto squares = job.map("square", square, job.indices(n));
  std::uint64_t total = 0;
  job.output(job.reduce("sum", total, std::plus<std::uint64_t>{}, squares), total);

  sluice::Runtime runtime({.team = sluice::mpi::team(MPI_COMM_WORLD)});
  runtime.run(job);  // each rank runs its share of the items, and all get the total
  // [/ranks]

  if (runtime.team()->place.rank == 0) std::cout << total << '\n';
  MPI_Finalize();
  return total == (n - 1) * n * (2 * n - 1) / 6 ? 0 : 1;
}
