#include <sys/stat.h>

#include <fstream>

#include <sluice/graph/files.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;

TEST_CASE(
    "a named pipe may get its reader late, and one that stalls does not keep a cancel waiting") {
  const test::TempFolder folder;
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const std::string text(1_MiB, 'x');
  Pipeline job;
  job.output(job.input(text), write_file(folder / "pipe"));
  Run run = test::make_runtime().prepare(job).start();

  SUBCASE("a late reader") {
    CHECK(test::read_text(folder / "pipe") == text);
    CHECK(run.wait().items == text.size());
  }
  SUBCASE("a reader that stalls") {
    std::ifstream pipe(folder / "pipe");
    CHECK(pipe.get() == 'x');
    run.cancel();
    CHECK_THROWS_AS(run.wait(), Cancelled);
  }
}
