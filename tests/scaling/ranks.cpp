// The real binary under the real mpirun.

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "scaling/workshop.hpp"
#include "support/backends.hpp"

namespace sluice::test {
namespace {

namespace fs = std::filesystem;

const auto needs_mpi = doctest::skip(std::string_view(SLUICE_MPIRUN).empty());

Outcome shell(const std::string& line) {
  const TempFolder captured;
  const std::string redirected = line + " </dev/null >'" + (captured / "out").string() + "' 2>'" +
                                 (captured / "err").string() + "'";
  // NOLINTNEXTLINE(bugprone-command-processor): each line is as a user would type it.
  const int status = std::system(redirected.c_str());
  return {WEXITSTATUS(status), read_text(captured / "out"), read_text(captured / "err")};
}

std::string sluice(const std::string& line) {
  return "'" SLUICE_BINARY "' " + line + " --backend " + std::string(to_string(backend()));
}

/// A job that hangs ends with status 124.
Outcome mpirun(const std::string& arguments) {
  return shell("timeout 60 " SLUICE_MPIRUN " " + arguments);
}

Outcome on_ranks(int ranks, const std::string& line) {
  return mpirun("-n " + std::to_string(ranks) + " " + sluice(line));
}

/// The last of three ranks works in the folder "apart".
Outcome with_one_apart(const std::string& line) {
  return mpirun("-n 2 " + sluice(line) + " : -n 1 -wdir apart " + sluice(line));
}

void check_on_ranks(std::uint64_t items, int ranks, std::initializer_list<std::string_view> names) {
  const Workshop workshop(items);
  const std::size_t files = workshop.folder.size();
  for (const Errand& errand : workshop.errands()) {
    if (std::ranges::count(names, errand.name) == 0) continue;
    const std::string line = errand.line("actual.npy") + " --chunk 16";
    INFO(items, " items on ", ranks, " ranks: ", line);
    Workshop::check_same(errand, on_ranks(ranks, line));
  }
  CHECK(workshop.folder.size() == files);
}

}  // namespace

TEST_CASE("two ranks that share a GPU give the one-process result" * doctest::test_suite("gpu") *
          needs_mpi) {
  check_on_ranks(301, 2, {"box"});
}

TEST_SUITE_BEGIN("cpu");

TEST_CASE("1, 2 and 3 ranks give the one-process result, also with fewer items than ranks" *
          needs_mpi) {
  for (const auto& [items, ranks] : {std::pair{301U, 1}, {301U, 2}, {301U, 3}, {2U, 3}})
    check_on_ranks(items, ranks,
                   {"add", "scale", "sum", "scan", "maxpool", "box", "walk", "heat", "kmeans",
                    "fir", "fir,maxpool,swap", "scale,box,scan"});
}

TEST_CASE_FIXTURE(Workshop, "ranks may replace their input" * needs_mpi) {
  fs::copy("image.npy", "actual.npy");
  check_same({"box", "image.npy"}, on_ranks(3, "run box actual.npy -o actual.npy"));
}

TEST_CASE_FIXTURE(Workshop, "what cannot be split is refused by name" * needs_mpi) {
  write_random("image.png", {Type::u8, {9, 9}}, 1);
  const std::size_t files = folder.size();
  const auto refused = [](const std::string& line, std::string_view cause) {
    check_failed(on_ranks(2, "run " + line), 2, {cause, "one process"});
  };
  refused("box image.png -o out.npy", "image.png can only be read in order");
  refused("box image.npy -o out.png", "out.png can only be written in order");
  refused("canny image.npy -o out.npy", "global step");
  refused("select a.npy -o out.npy", "out.npy has a length that only the run tells");
  refused("align a.fasta b.fasta -o out.tsv", "source \"read\" is a stream");
  check_failed(on_ranks(2, "bench add"), 2, {"without mpirun"});
  CHECK(folder.size() == files);
}

TEST_CASE_FIXTURE(Workshop,
                  "bad input on one rank ends all with one message and no output" * needs_mpi) {
  fs::create_directory("apart");
  write_text("out.npy", "precious");
  const std::size_t files = folder.size();
  const std::string line = "run scale a.npy -o out.npy";
  check_failed(with_one_apart(line), 2, {"rank 2: cannot open a.npy"});
  write_random("apart/a.npy", {Type::f32, {300, 24}}, 1);
  check_failed(with_one_apart(line), 2, {"301 items", "rank 2 has (300 items"});
  fs::copy("a.npy", "apart/a.npy", fs::copy_options::overwrite_existing);
  check_failed(with_one_apart(line), 2, {"rank 2: \"out.npy\": out.npy", "all ranks see"});
  CHECK(folder.size() == files);
  CHECK(read_text("out.npy") == "precious");
}

TEST_CASE_FIXTURE(Workshop, "MPI is loaded only for one of several ranks") {
  const std::string line = "run sum words.npy";
  const Outcome alone = shell("LD_DEBUG=files " + sluice(line));
  CHECK(alone.status == 0);
  CHECK(alone.err.find("libc.so") != std::string::npos);
  CHECK(alone.err.find("libmpi") == std::string::npos);

  // Away from its module, as if built without MPI.
  fs::copy(SLUICE_BINARY, "sluice");
  const std::string rank = "PMI_SIZE=2 ./sluice --backend cpu " + line;
  check_failed(shell(rank), 2, {"MPI cannot be loaded", "SLUICE_MPI=0"});
  CHECK(shell("SLUICE_MPI=0 " + rank).out == alone.out);
}

TEST_CASE_FIXTURE(Workshop, "ranks that their MPI does not see are refused" * needs_mpi) {
  const std::string line = sluice("run sum words.npy");
  for (const std::string launcher : {"PMI_SIZE=2 PMI_RANK=1 ", "MV2_COMM_WORLD_SIZE=2 "})
    check_failed(shell(launcher + line), 2, {"does not see the others", "SLUICE_MPI=0"});
}

TEST_CASE_FIXTURE(Workshop, "tasks that srun starts with no MPI say that each runs the whole job") {
  const std::string line = sluice("run sum words.npy");
  const Outcome alone = shell("SLURM_NTASKS=4 " + line);
  const Outcome task = shell("SLURM_STEP_NUM_TASKS=4 " + line);
  CHECK((task.status == 0 && task.out == alone.out && alone.err.empty()));
  CHECK(task.err.find("each runs the whole job") != std::string::npos);
  CHECK(shell("SLUICE_MPI=0 SLURM_STEP_NUM_TASKS=4 " + line).err.empty());
}

TEST_CASE_FIXTURE(Workshop, "ranks with different files or options get a note" * needs_mpi) {
  fs::copy("a.npy", "other.npy");
  const auto note_of = [](const std::string& second) {
    const Outcome outcome = mpirun("-n 1 " + sluice("run scale a.npy -o out.npy") + " : -n 1 " +
                                   sluice("run scale -o out.npy " + second));
    CHECK(outcome.status == 0);
    return outcome.err;
  };
  CHECK(note_of("./a.npy").empty());
  CHECK(note_of("other.npy").find("/other.npy") != std::string::npos);
  CHECK(note_of("a.npy --by 2").find("--by 2") != std::string::npos);
}

TEST_SUITE_END();

}  // namespace sluice::test
