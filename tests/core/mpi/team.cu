// The library with a communicator. Every rank runs all of this, so only CHECK may be used: a rank
// that left a case early would leave the others waiting.

#include <algorithm>
#include <numeric>
#include <utility>

#include <sluice/graph/files.hpp>
#include <sluice/measure/compare.hpp>
#include <sluice/mpi/team.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

namespace sluice::test {
namespace {

using Number = std::uint64_t;
using Numbers = std::vector<Number>;

struct World {
  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    team = mpi::team(MPI_COMM_WORLD);
  }
  ~World() { MPI_Finalize(); }

  std::shared_ptr<Team> team;
};

struct Ranks {
  static std::shared_ptr<Team> world() {
    static const World started;
    return started.team;
  }

  std::shared_ptr<Team> team = world();
  std::uint32_t rank = team->place.rank;
  std::uint32_t last = team->place.ranks - 1;
  Runtime runtime{{.backend = backend(), .threads = 2, .team = team}};
  TempFolder own;
  std::filesystem::path shared = team->gather([&] { return own.path().string(); }).front();
};

struct Neighbours {
  SLUICE_FN void operator()(Position at, Rows<const Number> in, Rows<Number> out) const {
    out(at.item, 0) = 3 * in(at.item - 2, 0) + in(at.item + 1, 0);
  }
};

/// Halos along a chain, a total that does not start from nothing, and state in every kind of turn.
struct Job {
  Job(std::uint64_t items, bool mergeable) : smooth(items), running(items) {
    Channel<Number> values = pipeline.indices(items);
    for (const Edge edge : {Edge::reflect, Edge::clamp}) {
      const auto next = pipeline.channel<Number>();
      pipeline.for_each("smooth", reads(values, {.before = 2, .after = 1, .edge = edge}),
                        writes(next), Neighbours{});
      values = next;
    }
    const auto so_far = pipeline.resident<Number>(1, 5);
    const auto prefixes = pipeline.channel<Number>();
    pipeline.host_stage("carry", reads(values),
                        mergeable ? updates(so_far, std::plus<Number>{}) : updates(so_far),
                        writes(prefixes),
                        [factor = mergeable ? 1U : 31U](Chunk&, Rows<const Number> in,
                                                        std::span<Number> state, Rows<Number> out) {
                          for (std::uint64_t i = 0; i < in.size(); ++i)
                            out[i] = state[0] = state[0] * factor + in[i];
                        });
    const auto product = pipeline.resident<Number>(1, 7);
    pipeline
        .host_stage("multiply", reads(prefixes), accumulates(product, std::multiplies<Number>{}, 1),
                    [](Chunk&, Rows<const Number> in, std::span<Number> partial) {
                      for (std::uint64_t i = 0; i < in.size(); ++i) partial[0] *= in[i] | 1;
                    })
        .granule(4);
    pipeline.output(values, smooth);
    pipeline.output(prefixes, running);
    pipeline.output(so_far, totals[0]);
    pipeline.output(product, totals[1]);
    pipeline.output(pipeline.reduce("sum", Number{0}, std::plus<Number>{}, values), totals[2]);
  }

  Pipeline pipeline;
  Numbers smooth;
  Numbers running;
  std::array<Number, 3> totals{};
};

Numbers own_part(Numbers all, const Result& result) {
  for (std::uint64_t i = 0; i < all.size(); ++i) {
    if (i < result.first || i >= result.first + result.items) all[i] = 0;
  }
  return all;
}

}  // namespace

TEST_CASE_FIXTURE(Ranks, "each rank computes its own items, and all get the totals") {
  Runtime alone = make_runtime();
  for (const std::uint64_t items : {0U, 1U, 5U, 203U}) {
    for (const bool mergeable : {true, false}) {
      Job expected(items, mergeable);
      alone.run(expected.pipeline);
      for (const Schedule& schedule : {Schedule{}, Schedule{.chunk = 16, .ramp = true}}) {
        INFO(items, " items, mergeable ", mergeable, ", ", schedule);
        Job job(items, mergeable);
        Plan plan = runtime.prepare(job.pipeline, schedule);
        plan.run();
        const Result result = plan.start().wait();
        CHECK(job.smooth == own_part(expected.smooth, result));
        CHECK(job.running == own_part(expected.running, result));
        CHECK(job.totals == expected.totals);
        CHECK(plan.summary().chunks == result.chunks);

        const auto counts = team->gather([&] { return std::to_string(result.items); });
        const auto add = [](std::uint64_t sum, const std::string& count) {
          return sum + std::stoull(count);
        };
        CHECK(std::accumulate(counts.begin(), counts.begin() + rank, Number{0}, add) ==
              result.first);
        CHECK(std::accumulate(counts.begin(), counts.end(), Number{0}, add) == items);
        CHECK(result.items <= items / counts.size() + 4);
      }
    }
  }
}

TEST_CASE_FIXTURE(Ranks, "ranks share out a job whose rate changes, whatever its tail") {
  for (const Tail tail : {Tail::drop, Tail::pad}) {
    for (const std::uint64_t items : {3U, 40U, 203U}) {
      const std::uint64_t length = tail == Tail::drop ? items / 5 * 5 : items;
      Numbers expected(divide_up(length, 5));
      for (std::uint64_t k = 0; k < expected.size(); ++k) {
        expected[k] = (k == 0 ? 0 : expected[k - 1] + 5 * k - 2) + std::min(5 * k + 4, length - 1);
      }

      Pipeline job;
      const auto slow = job.channel<Number>({.every = 5, .tail = tail});
      job.host_stage("add", reads(job.indices(items), {.before = 2}),
                     updates(job.resident<Number>(1), std::plus<Number>{}), writes(slow),
                     [](Chunk&, Rows<const Number> in, std::span<Number> sum, Rows<Number> out) {
                       for (std::int64_t k = 0; k < std::ssize(out); ++k)
                         out[k] = sum[0] += in[5 * k - 2] + in[5 * k + 4];
                     });
      job.output(slow, write_file(shared / "slow"));
      runtime.run(job, {.chunk = 12});
      CHECK(read_text(shared / "slow") == as_text(expected));
      team->together([] {});
    }
  }
}

TEST_CASE_FIXTURE(Ranks,
                  "a rank keeps its own items, and several ranks take all steps in one pass") {
  Numbers values(96, 1);
  Numbers stepped(values.size());
  const Kept<Number> kept = runtime.keep(values);
  Number total = 0;
  Pipeline job;
  const auto in = job.input(kept);
  job.output(job.reduce("total", Number{0}, std::plus<Number>{}, in), total);
  job.output(job.iterate("grow", 5, in, {.before = 2, .after = 1}, Neighbours{}), stepped);
  Plan plan = runtime.prepare(job, {.chunk = 7, .steps_per_pass = 2});
  plan.run();
  const Result result = plan.run();
  CHECK(total == values.size());
  CHECK(kept.device_bytes() == result.items * sizeof(Number));
  CHECK(std::cmp_equal(std::ranges::count(stepped, 1024), result.items));
  CHECK(plan.summary().passes == (last == 0 ? 3 : 1));
}

TEST_CASE_FIXTURE(Ranks, "a rank cannot read what other ranks have written to a kept array") {
  Numbers values(96, 1);
  const Kept<Number> kept = runtime.keep(values);
  Pipeline job;
  job.output(job.iterate("grow", 2, job.input(kept), {.before = 2, .after = 1}, Neighbours{}),
             kept);
  Plan plan = runtime.prepare(job);
  const Result result = plan.run();
  if (last != 0) check_error([&] { plan.run(); }, {"only its own items", "changed()"});
  kept.fetch();
  CHECK(std::cmp_equal(std::ranges::count(values, 16), result.items));
}

TEST_CASE_FIXTURE(Ranks, "a plan can be bound to data of another length") {
  const Numbers ones(10, 1);
  const Numbers twos(100, 2);
  Number total = 0;
  Pipeline job;
  const auto values = job.input(ones);
  job.output(job.reduce("sum", Number{0}, std::plus<Number>{}, values), total);
  Plan plan = runtime.prepare(job);
  plan.run();
  CHECK(total == 10);
  plan.bind(values, twos);
  plan.run();
  CHECK(total == 200);
}

TEST_CASE_FIXTURE(Ranks, "a failure on one rank stops the others, and leaves no file") {
  for (const bool cancels : {false, true}) {
    // Left alone, the others would pass the time limit.
    Pipeline job;
    const auto values = job.indices(std::uint64_t{1} << 28);
    std::stop_source stop;
    job.host_stage("check", reads(values), [&](Chunk& chunk, Rows<const Number>) {
      if (rank != last || chunk.index() != 3) return;
      if (!cancels) throw InputError("a bad record");
      stop.request_stop();
    });
    const auto bytes = job.channel<std::uint8_t>();
    job.host_stage("zero", writes(bytes),
                   [](Chunk&, Rows<std::uint8_t> out) { std::fill_n(out.data(), out.size(), 0); });
    job.output(bytes, write_file(shared / "out.raw"));
    const auto run = [&] { runtime.run(job, {.chunk = 1}, {.stop = stop.get_token()}); };
    if (cancels) {
      check_error<Cancelled>(run, {});
    } else {
      check_error(run, {last == 0 ? "" : "rank " + std::to_string(last),
                        "\"check\", chunk 3: a bad record"});
    }
    team->together([] {});
    CHECK(own.size() == 0);
  }
}

TEST_CASE_FIXTURE(Ranks, "a file appears once, with every rank's items and with the total") {
  Numbers expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  Pipeline job;
  const auto values = job.indices(expected.size());
  job.output(values, write_file(shared / "values.raw"));
  job.output(job.reduce("sum", Number{0}, std::plus<Number>{}, values),
             write_file(shared / "total.raw"));
  runtime.run(job, {.chunk = 64}, {.progress = [&](const Progress&) {
                CHECK(!std::filesystem::exists(shared / "values.raw"));
              }});
  const Number total = 499'500;
  CHECK((read_text(shared / "values.raw") ==
         std::string(reinterpret_cast<const char*>(expected.data()), 8000)));
  CHECK((read_text(shared / "total.raw") == std::string(reinterpret_cast<const char*>(&total), 8)));
  CHECK(own.size() == (rank == 0 ? 2 : 0));
  team->together([] {});
}

TEST_CASE_FIXTURE(Ranks, "all ranks follow a file that grows, and share no output's file") {
  const auto resize = [&](std::uint64_t bytes) {
    team->together([&] {
      if (rank == 0) write_text(shared / "in", std::string(bytes, 'x'));
    });
  };
  resize(1000);
  Pipeline job;
  job.output(job.input<char>(read_file(shared / "in")), write_file(shared / "out"));
  Plan plan = runtime.prepare(job);
  plan.run();
  resize(3000);
  plan.run();
  CHECK((read_text(shared / "out") == std::string(3000, 'x')));

  job.output(job.resident<int>(1), write_file(shared / "out"));
  check_error([&] { runtime.run(job); }, {"two outputs"});
  team->together([] {});
}

TEST_CASE_FIXTURE(Ranks, "a team refuses what it cannot split or measure") {
  Numbers collected;
  Pipeline job;
  job.output(job.indices(9), collect(collected, "the vector"));
  check_error([&] { runtime.run(job); }, {"the vector can only be written in order"});
  check_error([&] { runtime.run(TaskGraph()); }, {"task graph", "one process"});
  check_error([&] { compare(runtime, job); }, {"no team"});
}

}  // namespace sluice::test
