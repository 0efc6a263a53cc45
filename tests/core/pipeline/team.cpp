// What a team does that needs no MPI.
#include <sluice/pipeline/team.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;

namespace {

struct Alone final : Team {
  Alone() : Team(Place{}) {}

  bool alarmed() override { return false; }
  std::vector<std::string> exchange(const std::string& mine, bool) override { return {mine}; }
};

}  // namespace

TEST_CASE("a team names a sink that gives it no writer") {
  const std::vector<int> values(10);
  Pipeline job;
  job.output(job.input(values), Sink{.name = "tape",
                                     .open = [] { return std::unique_ptr<Writer>(); },
                                     .join = [](std::uint64_t, bool) {}});
  Runtime runtime({.backend = test::backend(), .team = std::make_shared<Alone>()});
  test::check_error([&] { runtime.run(job); }, {"\"tape\": its `open` returned null"});
}
