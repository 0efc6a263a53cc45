#include <algorithm>
#include <numeric>

#include <sluice/sluice.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

namespace sluice::test {

TEST_CASE("a channel that keeps only its total shows each chunk as one record") {
  std::vector<int> in(1000);
  std::iota(in.begin(), in.end(), 0);
  const auto keeps = [](int value) { return value % 3 == 0; };
  std::vector<int> expected;
  std::ranges::copy_if(in, std::back_inserter(expected), keeps);

  Pipeline job;
  const auto kept = job.ragged<int>({.name = "kept", .total_only = true});
  job.host_stage("filter", reads(job.input(in)), writes(kept),
                 [&](Chunk&, Rows<const int> values, Records<int> out) {
                   const int* const end = std::ranges::copy_if(values, out.data(), keeps).out;
                   *out.total() = static_cast<std::uint64_t>(end - out.data());
                 });
  std::vector<int> got;
  std::uint64_t records = 0;
  job.sink("take", reads(kept), [&](Chunk&, Records<const int> chunk) {
    records += chunk.items();
    got.insert(got.end(), chunk[0].begin(), chunk[0].end());
  });
  Runtime runtime = make_runtime();
  run_checked(runtime, runtime.prepare(job, {.chunk = 300, .ramp = false}));
  CHECK(got == expected);
  CHECK(records == 4);

  check_error([&] { job.source("feed", writes(kept), [](Chunk&, Records<int>) { return 0; }); },
              {"\"feed\"", "\"kept\"", ".total_only"});
}

}  // namespace sluice::test
