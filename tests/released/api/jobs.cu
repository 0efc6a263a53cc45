// Written against release 0.1.0. Later releases may add files here, and never edit this one.

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include <sluice/sluice.hpp>

using namespace sluice;
using Ints = std::vector<int>;

namespace {

struct Twice {
  SLUICE_FN int operator()(int x) const { return 2 * x; }
};

struct Neighbours {
  SLUICE_FN void operator()(Position at, Rows<const int> in, std::span<const int> weight,
                            Rows<int> out) const {
    out(at.item, at.column) = in(at.item - 1, at.column) * weight[0] + in(at.item + 1, at.column);
  }
};

struct Measure {
  SLUICE_FN void operator()(Position at, Records<const int> in, std::span<int> total) const {
    atomic_add(total[0], static_cast<int>(in[static_cast<std::uint64_t>(at.item)].size()));
  }
};

struct Copier {
  const int* from;
  int* to;

  SLUICE_FN void operator()(std::uint64_t i) const { to[i] = from[i]; }
};

struct Ones final : Reader {
  void read(std::uint64_t /*offset*/, std::span<std::byte> into) override {
    if (!task_stop_token().stop_requested()) std::memset(into.data(), 1, into.size());
  }
};

struct Tally final : Writer {
  explicit Tally(std::uint64_t& total) : bytes(total) {}
  void write(std::uint64_t /*offset*/, std::span<const std::byte> from) override {
    bytes += from.size();
  }
  void finish(std::uint64_t total) override { CHECK(total == bytes); }

  std::uint64_t& bytes;
};

struct Alone final : Team {
  Alone() : Team(Place{.rank = 0, .ranks = 1, .local_rank = 0}) {}
  bool alarmed() override { return false; }
  std::vector<std::string> exchange(const std::string& mine, bool /*alarm*/) override {
    return {mine};
  }
};

std::filesystem::path scratch_file() {
  return std::filesystem::temp_directory_path() / ("sluice-api-" + std::to_string(::getpid()));
}

}  // namespace

TEST_CASE("maps, totals, schedules and plans") {
  const Ints in{1, 2, 3, 4, 5};
  Ints out(5);
  long total = 0;
  Pipeline job;
  const Channel<int> input = job.input(in);
  const auto doubled = job.map("twice", Twice{}, input);
  const Resident<long> sum = job.reduce("sum", 0L, std::plus<long>{}, doubled);
  job.cost(doubled, {.operations = 1});
  job.cost(sum, {.operations = 1});
  const Output<int> output = job.output(doubled, out);
  job.output(sum, total);

  Runtime runtime(RuntimeOptions{.backend = {}, .devices = {}, .shuffle = {}, .threads = 2});
  CHECK((runtime.threads() == 2 && runtime.backend() == runtime.devices()[0].backend()));
  for (const Layout layout : {Layout::sync, Layout::depth_first, Layout::breadth_first,
                              Layout::engines, Layout::zero_copy}) {
    CHECK(runtime.run(job, {.layout = parse_layout(to_string(layout))}).values(output) == 5);
    CHECK(std::exchange(total, 0) == 30);
  }
  static_assert(most_depth >= 256 && most_threads >= 1024);

  const Schedule schedule{.chunk = 2,
                          .depth = 2,
                          .streams = 2,
                          .layout = Layout::depth_first,
                          .device_memory = 1_MiB,
                          .pinned_memory = 1_MiB,
                          .staging = true,
                          .ramp = false};
  schedule.save(scratch_file());
  Plan plan = runtime.prepare(job, Schedule::load(scratch_file()));
  const PlanSummary summary = plan.summary();
  CHECK((summary.schedule == schedule && summary.items == 5 && summary.chunks == 3));
  CHECK((summary.devices == 1 && summary.device_bytes <= 1_MiB && summary.pinned_bytes <= 1_MiB));
  CHECK((!summary.steps.empty() && !summary.is_graph));
  std::ostringstream text;
  text << schedule << summary << plan;
  write_json(text, schedule);
  CHECK(text.str().find(summary.reason) != std::string::npos);

  plan.bind(output, write_file(scratch_file()));
  Progress last;
  const Result result = plan.run(RunOptions{
      .after = nullptr, .progress = [&](const Progress& now) { last = now; }, .stop = {}});
  CHECK((result.items == 5 && result.chunks == 3 && result.first == 0));
  CHECK((result.output_bytes.at(0) == 20 && last.items == last.total && last.bytes >= 40));

  plan.bind(input, read_file(scratch_file(), 4, 8));
  plan.bind(output, std::span(out).first(2));
  Run run = plan.start();
  CHECK(run.wait().items == 2);
  run.cancel();
  CHECK((run.done() && out[0] == 8 && out[1] == 12));
  plan.bind(input, std::span(in).last(2));
  plan.run();
  CHECK(total == 18);
  std::filesystem::remove(scratch_file());
}

TEST_CASE("halos, tables and pitched rows") {
  const Ints in{1, 0, 2, 0, 3};
  for (const auto& [edge, top] :
       {std::pair{Edge::clamp, 12}, {Edge::reflect, 22}, {Edge::constant, 92}}) {
    Ints out(5);
    Pipeline job;
    const auto rows = job.input(in, ChannelOptions{.width = 1, .pitch = 2, .name = "rows"});
    const auto weight = job.resident(Ints{0});
    const auto result = job.channel<int>({.width = 1});
    job.for_each("near", reads(rows, Halo<int>{.before = 1, .after = 1, .edge = edge, .value = 9}),
                 reads(weight), writes(result), Neighbours{});
    job.output(result, out, OutputOptions{.pitch = 2});
    Plan plan = Runtime().prepare(job, {.chunk = 1});
    plan.bind(weight, Ints{10});
    plan.run();
    CHECK((out[0] == top && out[2] == 13));
  }
}

TEST_CASE("stages of one's own, with state and resources") {
  const Ints in{1, 2, 3, 4};
  Ints out;
  Pipeline job;
  const auto copied = job.channel<int>();
  const Scratch scratch = job.scratch([](std::uint64_t items) { return items; });
  const Resource<int> handle = job.resource("handle", 64, [](const ResourceSetup& setup) {
    return setup.stream != nullptr && setup.items > 0 ? static_cast<int>(setup.workspace.size())
                                                      : 0;
  });
  job.stage("copy", reads(job.input(in)), writes(copied), uses(scratch), uses(handle),
            [](Chunk& chunk, auto from, auto to, std::span<std::byte> room, int& bytes) {
              CHECK((room.size() >= chunk.items() && bytes >= 64));
              each("copy", to.size(), Copier{from.data(), to.data()}).on_gpu(chunk.stream());
            })
      .on_cpu([](Chunk&, auto from, auto to) { std::copy(from.begin(), from.end(), to.begin()); })
      .cost({.bytes = 8})
      .granule(2)
      .whole_image();
  job.output(copied, collect(out, "out"));

  std::array<int, 3> totals{};
  const std::array state{job.resident<int>(1), job.resident<int>(1, 10), job.resident<int>(1)};
  job.host_stage(
      "count", reads(job.indices(4)), updates(state[0]), updates(state[1], std::plus<int>{}, 0),
      writes(job.resident<int>(1)), accumulates(state[2], std::plus<int>{}, 0, 2),
      per_slot(job.resident<int>(1)),
      [](Chunk& chunk, Rows<const std::uint64_t> at, auto a, auto b, auto, auto c, auto) {
        CHECK((at[0] == chunk.first() && at.first() == 2 * chunk.index()));
        for (int* total : {&a[0], &b[0], &c[1]})
          *total += static_cast<int>(at.items() * at.width());
      });
  for (std::size_t i = 0; i < 3; ++i) job.output(state.at(i), totals.at(i));
  Runtime().run(job, {.chunk = 2});
  CHECK((out == in && totals == std::array{4, 14, 4}));
  CHECK(Chunk(1, 2, 3, nullptr, {}).items() == 3);
}

TEST_CASE("ragged channels, sources and sinks") {
  const Ints values{7, 8, 9};
  const std::vector<std::uint64_t> offsets{0, 1, 3};
  int total = 0;
  Ints firsts;
  Ints heard;
  Pipeline job;
  const Ragged<int> records = job.ragged_input(values, offsets);
  const auto lengths = job.resident<int>(1);
  job.for_each("measure", reads(records), accumulates(lengths), Measure{});
  job.output(lengths, total);
  const auto kept = job.ragged<int>(records, {.most = 1});
  job.host_stage("first", reads(records), writes(kept),
                 [](Chunk&, Records<const int> in, Records<int> out) {
                   CHECK((in.items() == 1 && in.size() == in.offsets()[1] - in.offsets()[0]));
                   if (out.capacity() > 0) out.data()[0] = *in.begin();
                   *out.total() = 1;
                 });
  job.output(kept, collect(firsts));
  Runtime runtime;
  Plan plan = runtime.prepare(job, {.chunk = 1});
  plan.bind(records, values, offsets);
  plan.bind(records, read_memory(values, "values"), offsets);
  plan.run();
  CHECK((total == 3 && firsts == Ints{7, 8}));

  Pipeline live;
  const auto fed = live.ragged<int>(RaggedOptions{.most = 8, .typical = 3, .name = "fed"});
  SourceStage source = live.source("feed", writes(fed), [&](Chunk& chunk, Records<int> out) {
    return !chunk.stop_token().stop_requested() && out.set(0, values) ? 1 : 0;
  });
  source.items(2).replayable();
  live.sink("listen", reads(fed), [&](Chunk&, Records<const int> in) {
    heard.insert(heard.end(), in.begin(), in.end());
  });
  runtime.run(live);
  CHECK(heard == Ints{7, 8, 9, 7, 8, 9});
}

TEST_CASE("readers, writers and a team of one's own") {
  std::uint64_t bytes = 0;
  std::uint64_t told = 0;
  Pipeline job;
  job.output(job.input<int>(Source{.name = "ones",
                                   .bytes = 40,
                                   .memory = nullptr,
                                   .open = [] { return std::make_unique<Ones>(); },
                                   .seekable = false,
                                   .replayable = true}),
             Sink{.name = "tally",
                  .bytes = Sink::unlimited,
                  .memory = nullptr,
                  .open = [&] { return std::make_unique<Tally>(bytes); },
                  .seekable = false,
                  .written = [&](std::uint64_t total) { told = total; },
                  .replaces = {},
                  .join = {}});
  Runtime(Device::open(), 1).run(job);
  CHECK((bytes == 40 && told == 40));

  const Runtime runtime({.team = std::make_shared<Alone>()});
  runtime.team()->together([&] { told = runtime.team()->place.ranks; });
  CHECK(runtime.team()->gather([&] { return std::to_string(told); }).at(0) == "1");
}

TEST_CASE("task graphs") {
  const Ints matrix{1, 2, 3, 4};
  Ints column(2);
  Ints copied(2);
  int total = 0;
  Runtime runtime;
  const Buffer<int> tile(runtime.device(), 2);
  const Buffer<int> other(runtime.device(), 2);
  TaskGraph graph;
  const TaskGraph::SourceId from = graph.source(read_memory(matrix));
  const TaskGraph::SinkId to = graph.sink(write_memory(column, "column"));
  graph.upload(tile, from, Region{.offset = 4, .bytes = 4, .rows = 2, .pitch = 8});
  graph.kernel(each("copy", 2, Copier{tile.data(), other.data()}, {reads(tile), writes(other)}),
               TaskOptions{.device = 0});
  graph.download(to, {.bytes = 8}, other);
  graph.copy(copied, other);
  graph.host("add", {reads(copied)}, [&] { total = copied[0] + copied[1]; });
  runtime.run(graph);
  CHECK((column == Ints{2, 4} && total == 6 && runtime.prepare(graph).summary().is_graph));
}
