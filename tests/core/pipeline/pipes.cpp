#include <sys/stat.h>

#include <fstream>
#include <latch>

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

TEST_CASE("a sink that waits for its pipe as it opens or finishes can be cancelled") {
  const test::TempFolder folder;
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  for (const std::string_view header : {"a header", ""}) {
    std::latch opening(1);
    Sink sink = write_file(folder / "pipe");
    sink.open = [&, open = sink.open] {
      opening.count_down();
      auto writer = open();
      writer->write(0, std::as_bytes(std::span(header)));
      return writer;
    };
    const std::string nothing;
    Pipeline job;
    job.output(job.input(nothing), sink);
    Run run = test::make_runtime().prepare(job).start();
    opening.wait();
    run.cancel();
    CHECK_THROWS_AS(run.wait(), Cancelled);
  }
}
