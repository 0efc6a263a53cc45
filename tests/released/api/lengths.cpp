// How much of a file is read, if it grows. Later changes may add to this file, and never edit it.

#include <doctest/doctest.h>

#include <sluice/sluice.hpp>

#include "support/checks.hpp"

TEST_CASE("released: the length of a file is fixed when its source is made") {
  using namespace sluice;
  const test::TempFolder folder;
  test::write_text(folder / "log", "abcd");
  const std::vector<std::pair<Source, std::string>> cases{{read_file(folder / "log"), "abcd"},
                                                          {read_file(folder / "log", 1), "bcd"},
                                                          {read_in_order(folder / "log"), "abcd"}};
  Runtime runtime;
  for (const auto& [source, expected] : cases) {
    std::string room(source.bytes, '-');
    Pipeline job;
    job.output(job.input<char>(source), room);
    test::write_text(folder / "log", "abcdef");
    Plan plan = runtime.prepare(job);
    CHECK(plan.run().items == expected.size());
    test::write_text(folder / "log", "abcdefgh");
    CHECK(plan.run().items == expected.size());
    CHECK(room == expected);
  }
}

TEST_CASE("released: a growing file is read to its present end") {
  using namespace sluice;
  const test::TempFolder folder;
  test::write_text(folder / "log", "abcd");
  CHECK(read_growing_file(folder / "log").bytes == 4);
  std::vector<char> read;
  Pipeline job;
  job.output(job.input<char>(read_growing_file(folder / "log", 2)), collect(read));
  Runtime runtime;
  Plan plan = runtime.prepare(job);
  plan.run();
  CHECK(read == std::vector{'c', 'd'});
  test::write_text(folder / "log", "abcde");
  plan.run();
  CHECK(read == std::vector{'c', 'd', 'e'});
}
