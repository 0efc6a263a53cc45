// A run that fails or is cancelled ends with the first error, and harms no other.

#include <latch>
#include <stdexcept>

#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

TEST_CASE("a failing source, stage or sink ends an endless run, and is named with its chunk") {
  Runtime runtime = make_runtime(1, 2);
  for (const std::string culprit : {"source", "stage", "host stage", "sink"}) {
    const auto fail_in = [&](const char* name, const Chunk& chunk) {
      if (name == culprit && chunk.index() == 5) throw std::runtime_error("it broke");
    };
    Pipeline job;
    const auto numbers = job.channel<int>();
    job.source("source", writes(numbers), [&](Chunk& chunk, Rows<int> out) {
      fail_in("source", chunk);
      return Counter{}(chunk, out);
    });
    const auto doubled = job.map("twice", Twice{}, numbers);
    const auto stage = [&](Chunk& chunk, auto) { fail_in("stage", chunk); };
    job.stage("stage", reads(doubled), stage).on_cpu(stage);
    job.host_stage("host stage", reads(doubled),
                   [&](Chunk& chunk, auto) { fail_in("host stage", chunk); });
    job.sink("sink", reads(doubled), [&](Chunk& chunk, auto) { fail_in("sink", chunk); });

    for (const Schedule& schedule : every_schedule(10)) {
      INFO(culprit, ", ", schedule);
      try {
        runtime.run(job, schedule);
        FAIL_CHECK("nothing was thrown");
      } catch (const Error& error) {
        CHECK(error.what() == '"' + culprit + "\", chunk 5: it broke");
        CHECK(error.stage() == culprit);
        CHECK(error.chunk() == 5);
        CHECK_THROWS_AS(std::rethrow_if_nested(error), std::runtime_error);
      }
      check_runs_next_job(runtime);
    }
  }
}

TEST_CASE("the first error wakes a blocked source, whose own error is dropped") {
  std::latch blocked(1);
  Pipeline job;
  const auto numbers = job.channel<int>();
  job.source("feed", writes(numbers), [&](Chunk& chunk, Rows<int> out) {
    if (chunk.index() == 0) return Counter{}(chunk, out);
    blocked.count_down();
    block_until_stopped(chunk);
    throw Error("second");
  });
  job.sink("sink", reads(numbers), [&](Chunk&, auto) {
    blocked.wait();
    throw Error("first");
  });
  check_error<Error>([&] { make_runtime().run(job, {.chunk = 4}); }, {"\"sink\", chunk 0: first"});
}

TEST_CASE("a source that cannot be opened is named") {
  Pipeline job;
  job.source("camera", writes(job.channel<int>()), []() -> Counter { throw Error("unplugged"); });
  check_error<Error>([&] { make_runtime().run(job); }, {"\"camera\": unplugged"});
}

TEST_CASE("a reader or writer that cannot be opened or finished is named") {
  const Ints in(1);
  const auto fails = [&](Source source, Sink sink, std::string_view message) {
    Pipeline job;
    job.output(job.input<int>(std::move(source)), std::move(sink));
    check_error<Error>([&] { make_runtime().run(job); }, {message});
  };
  Ints out;
  for (const bool seekable : {true, false}) {
    const auto none = [] { return std::unique_ptr<Reader>(); };
    fails({.name = "tape", .bytes = 4, .open = none, .seekable = seekable}, collect(out),
          "\"tape\": its `open` returned null");
  }
  const auto jammed = []() -> std::unique_ptr<Writer> { throw std::runtime_error("jammed"); };
  fails(read_memory(in), {.name = "tape", .open = jammed}, "\"tape\": jammed");
  Sink sink = collect(out, "tape");
  sink.written = [&](std::uint64_t) { jammed(); };
  fails(read_memory(in), sink, "\"tape\": jammed");
}

TEST_CASE("a run whose sink is blocked can be ended") {
  Runtime runtime = make_runtime(1);
  std::latch blocked(1);
  bool block = true;
  std::uint64_t items = 0;
  Pipeline job;
  job.sink("sink", reads(job.map("twice", Twice{}, count_up(job, 1000))), [&](Chunk& chunk, auto) {
    items = chunk.first() + chunk.items();
    if (!block) return;
    blocked.count_down();
    block_until_stopped(chunk);
  });
  Plan plan = runtime.prepare(job, {.chunk = 10});
  std::stop_source stop;
  {
    Run run = plan.start({.stop = stop.get_token()});
    blocked.wait();
    CHECK_FALSE(run.done());
    check_error([&] { plan.run(); }, {"the plan is running"});
    SUBCASE("by cancel") {
      run.cancel();
      CHECK_THROWS_AS(run.wait(), Cancelled);
      CHECK(run.done());
    }
    SUBCASE("by its stop token") {
      stop.request_stop();
      CHECK_THROWS_AS(run.wait(), Cancelled);
    }
    SUBCASE("by destroying it") {}
  }
  CHECK(items == 10);
  block = false;
  plan.run();
  CHECK(items == 1000);
  check_runs_next_job(runtime);
}

TEST_CASE("a source that returns 0 on a cancel does not pass for a finished job") {
  std::latch blocked(1);
  Pipeline job;
  job.source("feed", writes(job.channel<int>()), [&](Chunk& chunk, auto) {
    blocked.count_down();
    block_until_stopped(chunk);
    return 0;
  });
  Run run = make_runtime().prepare(job).start();
  blocked.wait();
  run.cancel();
  CHECK_THROWS_AS(run.wait(), Cancelled);
}

TEST_CASE("a run outlives its pipeline, plan and runtime") {
  std::latch gone(1);
  Ints out;
  Run run = [&] {
    Pipeline job;
    const auto doubled = job.map("twice", Twice{}, count_up(job, 100));
    job.sink("wait", reads(doubled), [&](Chunk&, auto) { gone.wait(); });
    job.output(doubled, collect(out));
    return make_runtime().prepare(job, {.chunk = 7}).start();
  }();
  gone.count_down();
  CHECK(run.wait().items == 100);
  CHECK(out == series(100, 0, 2));
}
