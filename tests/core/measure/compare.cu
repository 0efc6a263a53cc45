#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include <sluice/sluice.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;

namespace {

constexpr std::uint64_t count = 10'000;
const MeasureOptions quick{.schedule = {.chunk = 1000}, .repeat = 2};

struct Twice {
  SLUICE_FN float operator()(float x) const { return 2 * x; }
};

/// Wrong as soon as there is a second chunk.
struct PlaceInChunk {
  SLUICE_FN void operator()(Position at, Rows<const float>, Rows<float> out) const {
    out[at.item] = static_cast<float>(at.item);
  }
};

struct Doubling {
  Doubling() { std::iota(in.begin(), in.end(), 0.1F); }

  std::vector<float> in = std::vector<float>(count);
  std::vector<float> out = std::vector<float>(count, -1);
  Pipeline job;
  Channel<float> input = job.input(in);
  Channel<float> doubled = job.map("twice", Twice{}, input);
};

/// It has no input, and `write` fills its output on the host.
Program on_host(const Array& output,
                const std::function<void(const Schedule&, const Sink&)>& write) {
  const auto prepare = [write](Runtime&, const Schedule& schedule, const Ports& ports) {
    return Steps{Step("fill", [=] { write(schedule, ports.outputs[0]); })};
  };
  return {.name = "filler", .outputs = {output}, .prepare = prepare};
}

std::string verdicts(const Comparison& comparison) {
  std::string all;
  for (const auto& row : comparison.rows) all += row.verified() ? '+' : '-';
  return all;
}

template <class T>
bool says(const T& report, std::string_view part) {
  std::ostringstream text;
  text << report;
  return text.str().find(part) != std::string::npos;
}

}  // namespace

TEST_CASE_FIXTURE(Doubling,
                  "only the overlapped row from ordinary memory packs, and never the floor") {
  std::ranges::fill(in, 3.0F);
  job.output(doubled, out);
  Runtime runtime = test::make_runtime(1);
  const Comparison result = compare(
      runtime, job, {.schedule = {.chunk = 5000, .pack = true, .cuda_graph = true}, .repeat = 2});
  CHECK(verdicts(result) == "++++");
  CHECK(result.upload_bytes == 4 * count);
  for (const auto& row : result.rows) {
    CHECK(row.unpacked_upload_bytes == 4 * count);
    CHECK(row.upload_bytes == (row.name == "overlap-pageable" ? 512 : 4 * count));
    // A graph is no gain from overlap either, so the baseline has one too.
    CHECK(row.cuda_graph == row.name.ends_with("pinned"));
  }
  CHECK(says(result, "overlap-pageable sent 512 B for"));
}

TEST_CASE_FIXTURE(Doubling, "a pipeline is compared on private copies") {
  job.output(doubled, out);
  Runtime runtime = test::make_runtime(1);
  const Comparison result = compare(runtime, job, quick);
  CHECK(verdicts(result) == "++++");
  CHECK(std::ranges::count(out, -1) == count);
  CHECK(result.upload_bytes == 4 * count);
  CHECK(result.download_bytes == 4 * count);
  CHECK(result.floor.kernels_ms > 0);
  CHECK(result.floor.link_ms > 0);
  CHECK(result.floor.time.median_ms == std::max(result.floor.kernels_ms, result.floor.link_ms));
  CHECK(result.row("overlap-pageable").first_run_ms > 0);

  const bool simulated = test::backend() == Backend::cpu;
  CHECK(result.setting.simulated == simulated);
  CHECK(says(result, "simulated ms") == simulated);
  for (const auto& row : result.rows) {
    CAPTURE(row.name);
    CHECK(row.time.samples_ms.size() == (simulated ? 1 : 2));
    CHECK(row.plans.at(0).chunks == (row.name.starts_with("sync") ? 1U : 10U));
    CHECK(row.trace.times == (simulated ? Trace::Times::simulated : Trace::Times::measured));
    const auto has = [&](auto test) { return std::ranges::any_of(row.trace.operations, test); };
    CHECK(has([](const Operation& o) { return o.kind == Operation::Kind::staging; }) ==
          (row.name == "overlap-pageable"));
    CHECK(has([](const Operation& o) {
            return o.kind == Operation::Kind::upload && o.memory == Memory::pageable;
          }) == (row.name == "sync-pageable"));
  }
}

TEST_CASE_FIXTURE(Doubling, "a job in place is compared, and its data stays as it was") {
  job.output(doubled, in);
  const std::vector<float> before = in;
  Runtime runtime = test::make_runtime();
  CHECK(compare(runtime, job, quick).verified());
  CHECK(in == before);
}

TEST_CASE_FIXTURE(Doubling, "what a callback sink would get is verified, and it is not called") {
  const auto places = job.channel<float>();
  job.for_each("places", reads(doubled), writes(places), PlaceInChunk{});
  int calls = 0;
  job.sink("count", reads(places), [&calls](Chunk&, auto) { ++calls; });
  Runtime runtime = test::make_runtime();
  const Comparison result = compare(runtime, job, quick);
  CHECK(calls == 0);
  CHECK(verdicts(result) == "++--");
  CHECK(says(result, "9000 of 10000 values differ; value 1000 is 0, and the expected one is 1000"));
  CHECK(says(result, "WRONG"));

  CHECK_FALSE(sweep(runtime, job, {quick, {}, {1000}, {2}}).verified());
  test::check_error<Error>([&] { tune(runtime, job, {{.repeat = 1}}); }, {"wrong result"});
}

TEST_CASE_FIXTURE(Doubling, "a floating-point total may round differently") {
  float total = 0;
  job.output(job.reduce("sum", 0.0F, std::plus<float>{}, doubled), total);
  Runtime runtime = test::make_runtime();
  const Comparison result = compare(runtime, job, quick);
  CHECK(result.verified());
  CHECK(result.setting.tolerance == 1e-3);
  CHECK(total == 0);
}

TEST_CASE_FIXTURE(Doubling, "an output in device memory gains no download") {
  Runtime runtime = test::make_runtime();
  const Buffer<float> on_device(runtime.device(), count);
  job.output(doubled, on_device);
  const Comparison result = compare(runtime, job, quick);
  CHECK(result.verified());
  CHECK(result.download_bytes == 0);
}

TEST_CASE("a feed is refused unless it can be replayed") {
  Pipeline job;
  const auto values = job.channel<float>();
  SourceStage feed = job.source("feed", writes(values), [](Chunk& chunk, auto into) {
    const std::uint64_t items = std::min(chunk.items(), 2500 - chunk.first());
    std::iota(into.begin(), into.begin() + items, static_cast<float>(chunk.first()));
    return items;
  });
  std::vector<float> all;
  job.output(job.map("twice", Twice{}, values), collect(all));
  Runtime runtime = test::make_runtime();
  test::check_error([&] { compare(runtime, job); }, {"\"feed\" cannot be replayed"});
  feed.replayable();
  const Comparison result = compare(runtime, job, quick);
  CHECK(result.verified());
  CHECK(result.download_bytes == 4 * 2500);
  CHECK(all.empty());
}

TEST_CASE("a value that no row writes fails, under any tolerance") {
  Program program = on_host({Type::f32, {4}}, [](const Schedule&, const Sink& sink) {
    std::ranges::fill(values_of<float>(sink).first(3), 1.0F);
  });
  program.tolerance = 0.5;
  Runtime runtime = test::make_runtime();
  const Comparison result = compare(runtime, program, quick);
  CHECK(verdicts(result) == "----");
  CHECK(says(result, "value 3 is left unwritten"));
}

TEST_CASE("the baseline is held to the reference, and a ragged output to its length") {
  const auto ones = [](const Sink& sink, std::size_t length) {
    std::ranges::fill(values_of<int>(sink).first(length), 1);
    sink.written(length * sizeof(int));
  };
  Program program =
      on_host({Type::i32, {9}, true}, [&](const Schedule& schedule, const Sink& sink) {
        ones(sink, schedule.layout == Layout::sync ? 4 : 5);
      });
  program.reference = [&](const Ports& ports) { ones(ports.outputs[0], 5); };
  Runtime runtime = test::make_runtime();
  const Comparison result = compare(runtime, program, quick);
  CHECK(verdicts(result) == "--++");
  CHECK(says(result, "it has 4 values, and 5 are expected"));
  CHECK(verdicts(compare(runtime, program, {.repeat = 1, .reference = false})) == "++--");
}

TEST_CASE("what cannot be measured is refused") {
  Runtime runtime = test::make_runtime();
  Program program = on_host({}, {});
  test::check_error([&] { compare(runtime, program, {.repeat = 0}); }, {"0 repeats"});
  test::check_error([&] { compare(runtime, program, {.tolerance = -1}); }, {"tolerance"});
  program.inputs = {{Type::u8, {3}}};
  test::check_error([&] { compare(runtime, program); }, {"has 1 inputs, but was given 0"});
  test::check_error([&] { compare(runtime, {program, {Source{}}}); }, {"give it 3 bytes"});
  Source tape{.name = "tape", .bytes = 3};
  test::check_error([&] { compare(runtime, {program, {tape}}); }, {"\"tape\" has neither"});
  tape.open = [] { return std::unique_ptr<Reader>(); };
  test::check_error([&] { compare(runtime, {program, {tape}}); },
                    {"\"tape\": its `open` returned null"});
  test::check_error<OutOfMemory>([&] { compare(runtime, on_host({Type::u8, {1ULL << 50}}, {})); },
                                 {"private copies", "smaller job"});
}

TEST_CASE_FIXTURE(Doubling, "rows that cannot be pinned are left out, with the reason") {
  job.output(doubled, out);
  const auto refuse_copies = [](const test::Call& call) {
    if (call.memory == Memory::pinned && call.bytes == 4 * count) throw OutOfMemory("no pinning");
    return true;
  };
  Runtime runtime(test::open_wrapped({.backend = test::backend()}, refuse_copies), {});
  const Comparison result = compare(runtime, job, quick);
  CHECK(verdicts(result) == "++");
  CHECK(result.rows.back().name == "overlap-pageable");
  CHECK_FALSE(result.overlap_speedup);
  CHECK(says(result, "the pinned rows are left out: no pinning"));
}

TEST_CASE_FIXTURE(Doubling, "a measurement can be cancelled") {
  job.output(doubled, out);
  std::stop_source stop;
  stop.request_stop();
  Runtime runtime = test::make_runtime();
  CHECK_THROWS_AS(compare(runtime, job, {.stop = stop.get_token()}), Cancelled);
}

TEST_CASE_FIXTURE(Doubling, "a sweep has a point for each pair, and says which a budget refuses") {
  job.output(doubled, out);
  Runtime runtime = test::make_runtime();
  const MeasureOptions budget{.schedule = {.device_memory = 48_KiB}, .repeat = 1};
  const Sweep result = sweep(runtime, job, {budget, Memory::pinned, {500, 2500}, {1, 4}});
  CHECK(result.verified());
  REQUIRE(result.points.size() == 2);
  REQUIRE(result.points[0].size() == 3);
  CHECK(result.points[0][1].schedule.streams == Count(4));
  CHECK(result.points[0][2].schedule.layout == Layout::engines);
  CHECK(result.points[0][1].predicted_ms > 0);
  CHECK_FALSE(result.points[1][1].time);
  CHECK(says(result, "budget is 48 KiB"));
  CHECK(result.best().time->median_ms <= result.points[0][0].time->median_ms);
}

TEST_CASE("a pipeline over a kept array is measured from nothing kept, on its latest values") {
  Runtime runtime = test::make_runtime();
  std::vector<float> values(count, 1);
  const Kept<float> kept = runtime.keep(values);
  Pipeline job;
  job.output(job.map("twice", Twice{}, job.input(kept)), kept);
  runtime.run(job);
  const Comparison result = compare(runtime, job, quick);
  CHECK(result.verified());
  for (const auto& row : result.rows) CHECK(row.upload_bytes == bytes_of(values));
  CHECK(values == std::vector<float>(count, 2));
  runtime.run(job);
  kept.fetch();
  CHECK(values == std::vector<float>(count, 4));
}

TEST_CASE("measuring a program loses nothing that only the device has") {
  Runtime runtime = test::make_runtime();
  std::vector<float> values(count, 1);
  const Kept<float> kept = runtime.keep(values);
  const auto doubling = [&](Pipeline& job) { return job.map("twice", Twice{}, job.input(kept)); };
  Pipeline first;
  first.output(doubling(first), kept);
  runtime.run(first);
  const Program program{.outputs = {{Type::f32, {count}}},
                        .prepare = one_pipeline([&](Pipeline& job, const Ports& ports) {
                          job.output(doubling(job), ports.outputs[0]);
                        }),
                        .reference = [](const Ports& ports) {
                          std::ranges::fill(values_of<float>(ports.outputs[0]), 4.0F);
                        }};
  CHECK(sweep(runtime, program, {quick, Memory::pinned, {1000}, {1}}).verified());
  kept.fetch();
  CHECK(values == std::vector<float>(count, 2));
}

TEST_SUITE("cpu") {
  TEST_CASE_FIXTURE(Doubling, "tune finds what the automatic schedule cannot know") {
    // On this slow link chunks pay, though the job is too small for them on a real one.
    Profile slow = Profile::named("h200");
    slow.upload_gb_s = slow.download_gb_s = slow.duplex_upload_gb_s =
        slow.duplex_download_gb_s = {0.01};
    job.output(doubled, out);
    Runtime runtime = test::make_runtime();
    const MeasureOptions engines{.schedule = {.layout = Layout::engines}, .profile = slow};
    const Schedule tuned = tune(runtime, job, {engines, Memory::pinned});
    CHECK(tuned.layout == Layout::engines);
    CHECK(compare(runtime, job, engines).overlap_speedup->median < 1.05);
    CHECK(compare(runtime, job, {tuned, {}, slow}).overlap_speedup->median > 1.5);
  }
}
