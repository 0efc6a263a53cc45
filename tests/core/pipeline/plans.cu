// What a plan can do besides run once.

#include "core/pipeline/common.hpp"
#include "support/child.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct Doubling {
  explicit Doubling(std::size_t size = 1000) : in(series(size)), out(size) {}
  bool right() const { return out == series(in.size(), 0, 2); }

  Ints in;
  Ints out;
  Pipeline job;
  Channel<int> input = job.input(in);
  Channel<int> doubled = job.map("twice", Twice{}, input);
  Output<int> output = job.output(doubled, out);
};

}  // namespace

TEST_CASE_FIXTURE(Doubling, "a plan is rebound by handle, also to another length") {
  Plan plan = make_runtime().prepare(job, {.chunk = 64});
  const Ints other = series(300, 5);
  Ints result(300);
  plan.bind(input, other);
  check_error([&] { plan.run(); }, {"room for 1000 values", "300 items"});
  plan.bind(output, result);
  CHECK(plan.run().values(output) == 300);
  CHECK(result == series(300, 10, 2));
  CHECK(out == Ints(1000));

  check_error([&] { plan.bind(doubled, other); }, {"\"twice\" is not an input"});
  check_error([&] { plan.bind(Doubling().input, other); }, {"another pipeline"});
}

TEST_CASE("rebinding to data of the same size allocates nothing, and a resident is copied") {
  const Ints ones(10, 1);
  const Ints twos(10, 2);
  Ints out(10);
  Pipeline job;
  const auto input = job.input(ones);
  const auto sum = job.resident<int>(1);
  const auto sums = job.channel<int>();
  job.for_each("sum", reads(input), updates(sum), writes(sums), RunningSum{});
  job.output(sums, out);
  Runtime runtime = make_runtime();
  Plan plan = runtime.prepare(job, {.chunk = 3});
  plan.run();
  const auto allocations = [&] {
    return runtime.device().memory_use(Memory::device).allocations +
           runtime.device().memory_use(Memory::pinned).allocations;
  };
  const std::uint64_t warm = allocations();
  plan.bind(input, twos);
  plan.bind(sum, Ints{50});
  plan.run();
  CHECK(out == series(10, 52, 2));
  CHECK(allocations() == warm);
}

TEST_CASE_FIXTURE(Doubling, "progress counts every chunk, up to the total") {
  std::vector<std::uint64_t> done;
  const auto note = [&](const Progress& now) {
    done.push_back(now.items);
    CHECK(now.total == 1000);
    CHECK(now.bytes == 2 * sizeof(int) * now.items);
  };
  const Result result =
      make_runtime(1).prepare(job, {.chunk = 300, .depth = 2}).start({.progress = note}).wait();
  CHECK(done == std::vector<std::uint64_t>{300, 600, 900, 1000});
  CHECK(result.chunks == 4);
  CHECK(right());
}

TEST_CASE("a saved schedule gives the same plan again") {
  const TempFolder folder;
  Doubling doubling(1'000'000);
  Runtime runtime = make_runtime();
  const PlanSummary first = runtime.prepare(doubling.job, {.device_memory = 1_MiB}).summary();
  first.schedule.save(folder / "schedule.json");
  Plan plan = runtime.prepare(doubling.job, Schedule::load(folder / "schedule.json"));
  CHECK(plan.summary().schedule == first.schedule);
  CHECK(plan.run().chunks == first.chunks);
  CHECK(doubling.right());
}

TEST_CASE("a bad schedule file is refused with its name and the cause") {
  const TempFolder folder;
  const auto refused = [&](const std::string& text, std::string_view cause) {
    write_text(folder / "s.json", text);
    check_error([&] { Schedule::load(folder / "s.json"); }, {"schedule", "s.json", cause});
  };
  refused("{", "not JSON");
  refused("[1]", "no valid \"schema\"");
  refused(R"({"schema": 2})", "schema 2, but this Sluice reads 1; update Sluice");
  refused(R"({"schema": 1, "chunk": -4})", "chunk is -4");
  refused(R"({"schema": 1, "deep": 4})", "unknown field \"deep\"");
  refused(std::string(30'000, '['), "nested too deeply");
  refused(R"({"schema": 1})" + std::string(64_KiB, ' '), "more than 64 KiB");
  check_error([&] { Schedule{.depth = 0}.save(folder / "s.json"); }, {"depth is 0"});
}

TEST_CASE("a budget also counts what earlier plans left in the pools") {
  Doubling doubling(1'000'000);
  Runtime runtime = make_runtime();
  runtime.run(doubling.job);
  REQUIRE(runtime.device().memory_use(Memory::pinned).bytes > 100_KiB);
  runtime.run(doubling.job, {.device_memory = 100_KiB, .pinned_memory = 100_KiB});
  CHECK(runtime.device().memory_use(Memory::device).bytes <= 100_KiB);
  CHECK(runtime.device().memory_use(Memory::pinned).bytes <= 100_KiB);
}

TEST_CASE("where pinning is refused, a run carries on with a smaller ring and warns once") {
  std::uint64_t pinned = 0;
  const auto refuse = [&](const Call& call) {
    if (call.name != "allocate" || call.memory != Memory::pinned) return true;
    if (pinned + call.bytes > 300_KiB) throw OutOfMemory("no more pinned memory");
    pinned += call.bytes;
    return true;
  };
  Runtime runtime(open_wrapped({.backend = backend()}, refuse), {});
  Doubling doubling(2'000'000);
  Plan plan = runtime.prepare(doubling.job);
  REQUIRE(plan.summary().pinned_bytes > 1_MiB);
  const std::string log = standard_error_of([&] {
    plan.run();
    plan.run();
  });
  CHECK(doubling.right());
  CHECK(log.find("refused more pinned memory") != std::string::npos);
  CHECK(std::ranges::count(log, '\n') == 1);
}
