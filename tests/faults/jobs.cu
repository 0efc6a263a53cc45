#include <sluice/sluice.hpp>

#include "core/pipeline/common.hpp"
#include "faults/trial.hpp"

namespace sluice::test {
namespace {

constexpr std::size_t n = 12;
const Schedule three_chunks{.chunk = n / 3, .depth = 2};

struct Add {
  SLUICE_FN int operator()(int a, int b) const { return a + b; }
};

struct Negate {
  int* values;

  SLUICE_FN void operator()(std::uint64_t i) const { values[i] = -values[i]; }
};

struct CountOdd {
  SLUICE_FN void operator()(Position at, Rows<const int> in, std::span<int> bins) const {
    atomic_add(bins[static_cast<std::size_t>(in[at.item] % 2)], 1);
  }
};

/// Looks each value up in a table.
struct Project {
  const int* in;
  const int* table;
  int* out;

  SLUICE_FN void operator()(std::uint64_t i) const { out[i] = table[in[i]]; }
};

void first(Trial& trial) {
  const Ints a = series(n);
  Ints c(n);
  Pipeline job;
  job.output(job.map("add", Add{}, job.input(a), job.input(a)), c);
  trial.run(job, three_chunks);
  CHECK(c == series(n, 0, 2));
}

void from_pinned_memory(Trial& trial) {
  const Device& device = trial.runtime.device();
  const auto in = trial.retry([&] { return PinnedVector<int>(n, 3, device); });
  const Buffer<int> out =
      trial.retry([&] { return Buffer<int>(device, 1024, {Memory::pageable}); });
  const ScopedPin pin = trial.retry([&] { return ScopedPin(device, out); });
  for (const Layout layout : {Layout::breadth_first, Layout::zero_copy}) {
    std::ranges::fill(out, 0);
    Pipeline job;
    job.output(job.map("twice", Twice{}, job.input(in)), out.span(0, n));
    trial.run(job, {.chunk = n / 2, .layout = layout});
    CHECK(std::ranges::count(out, 6) == n);
  }
}

/// Large enough for the automatic schedule to time the link, which it does only on a GPU.
void timed_link(Trial& trial) {
  const std::size_t size = trial.runtime.backend() == Backend::cuda ? 5_MiB / sizeof(int) : n;
  const Device& device = trial.runtime.device();
  const auto in = trial.retry([&] { return PinnedVector<int>(size, 3, device); });
  auto out = trial.retry([&] { return PinnedVector<int>(size, 0, device); });
  Pipeline job;
  job.output(job.map("twice", Twice{}, job.input(in)), out);
  trial.run(job);
  CHECK(std::ranges::count(out, 6) == size);
}

void blur_gradient(Trial& trial) {
  const Ints in(n, 1);
  Ints out(n);
  Pipeline job;
  const auto once = job.channel<int>();
  const auto twice = job.channel<int>();
  job.for_each("blur", reads(job.input(in), {.before = 1, .after = 1}), writes(once), Neighbours{});
  job.for_each("gradient", reads(once, {.before = 1, .after = 1}), writes(twice), Neighbours{});
  job.output(twice, out);
  trial.run(job, three_chunks);
  CHECK(out == Ints(n, 101 * 101));
}

void file_histogram(Trial& trial) {
  const TempFolder folder;
  const auto path = folder / "values";
  write_text(path, as_text(series(n)));
  Ints counts(2);
  Pipeline job;
  const auto values = job.input<int>(read_file(path));
  const auto bins = job.resident<int>(2);
  job.for_each("count", reads(values), accumulates(bins), CountOdd{});
  job.output(bins, counts);
  // Over its own input, so a failed run that touched the file would spoil the next.
  job.output(job.map("twice", Twice{}, values), write_file(path));
  trial.run(job, three_chunks);
  CHECK(counts == Ints{n / 2, n / 2});
  CHECK(read_text(path) == as_text(series(n, 0, 2)));
  CHECK(folder.size() == 1);
}

void live_filter(Trial& trial) {
  Ints heard;
  Pipeline job;
  const auto smooth = job.channel<int>();
  job.for_each("average", reads(count_up(job, n), {.before = 1, .after = 1}), writes(smooth),
               Neighbours{});
  job.sink("speaker", reads(smooth), [&](Chunk& chunk, Rows<const int> in) {
    heard.resize(chunk.first());
    heard.insert(heard.end(), in.begin(), in.end());
  });
  trial.run(job, three_chunks);
  REQUIRE(heard.size() == n);
  CHECK(Ints(heard.begin() + 1, heard.end() - 1) == series(n - 2, 2, 101));
}

void keep_records(Trial& trial) {
  const Ints in{0, 1, 0, 0, 0, 0, 0, 2, 0, 0, 0, 3};
  Ints kept;
  Pipeline job;
  const auto records = job.ragged<int>({.most = 1});
  job.for_each("keep", reads(job.input(in)), writes(records), Repeat{});
  job.output(records, collect(kept));
  trial.run(job, three_chunks);
  CHECK(kept == Ints{1, 2, 2, 3, 3, 3});
}

void running_total(Trial& trial) {
  const Ints in(n, 1);
  Ints out(n);
  int total = 0;
  Pipeline job;
  const auto sums = job.channel<int>();
  job.for_each("scan", reads(job.input(in)), updates(job.resident<int>(1)), writes(sums),
               RunningSum{});
  job.output(sums, out);
  job.output(job.reduce("total", 0, std::plus<int>{}, sums), total);
  trial.run(job, three_chunks);
  CHECK(out == series(n, 1));
  CHECK(total == n * (n + 1) / 2);
}

/// A launch of the user's own, with a table and a library's handle.
void project_rows(Trial& trial) {
  const Ints in = series(n);
  Ints out(n);
  Pipeline job;
  const auto projected = job.channel<int>();
  const auto handle = job.resource("handle", 1_KiB, [](const ResourceSetup&) { return Ints(9); });
  const auto kernel = [](auto from, auto table, auto to) {
    return each("project", to.size(), Project{from.data(), table.data(), to.data()});
  };
  job.stage("project", reads(job.input(in)), reads(job.resident(series(n, 5, 3))),
            writes(projected), uses(handle),
            [=](Chunk& chunk, auto from, auto table, auto to, Ints&) {
              kernel(from, table, to).on_gpu(chunk.stream());
            })
      .on_cpu([=](Chunk&, auto from, auto table, auto to) { kernel(from, table, to).on_cpu(); });
  job.output(projected, out);
  trial.run(job, three_chunks);
  CHECK(out == series(n, 5, 3));
}

void through_the_host(Trial& trial) {
  Ints out(n);
  Pipeline job;
  const auto narrow = job.channel<int>();
  job.host_stage("narrow", reads(job.indices(n)), writes(narrow), [](Chunk&, auto in, auto to) {
    for (std::uint64_t i = 0; i < in.size(); ++i) to[i] = static_cast<int>(in[i]);
  });
  job.output(job.map("twice", Twice{}, narrow), out);
  trial.run(job, three_chunks);
  CHECK(out == series(n, 0, 2));
}

/// Runs that fail while they fill an array must leave no part of it taken for filled.
void kept_input_and_table(Trial& trial) {
  Ints in = series(4 * 64);
  const Ints table = series(2 * in.size(), 5, 3);
  Ints out(in.size());
  const Kept<int> kept = trial.runtime.keep(in, {.device_memory = bytes_of(in) / 2});
  Pipeline job;
  const auto found = job.channel<int>();
  job.for_each("look up", reads(job.map("twice", Twice{}, job.input(kept))),
               reads(job.resident(trial.runtime.keep(table))), writes(found), LookUp{});
  job.output(job.map("add", Add{}, found, found), out);
  Plan plan = trial.retry([&] { return trial.runtime.prepare(job, {.chunk = 64, .depth = 2}); });
  for (const bool changes : {false, true}) {
    if (changes) {
      std::ranges::reverse(in);
      kept.changed();
    }
    trial.retry([&] { return plan.run(); });
    if (changes) std::ranges::reverse(out);
    CHECK(out == series(in.size(), 10, 12));
  }
}

/// After a failure, the array either has the right values or refuses to be read.
void steps_on_a_kept_array(Trial& trial) {
  Ints values(3 * 64, 1);
  const Kept<int> kept = trial.runtime.keep(values, {.device_memory = 512});
  Pipeline job;
  job.output(job.iterate("mix", 3, job.input(kept), {1, 1}, Neighbours{}), kept);
  Plan plan = trial.retry(
      [&] { return trial.runtime.prepare(job, {.chunk = 64, .depth = 2, .steps_per_pass = 2}); });
  trial.retry([&] {
    try {
      return plan.run();
    } catch (const DeviceError&) {
      try {
        kept.fetch();
        CHECK(values == Ints(values.size(), 1));
      } catch (const InputError&) {
        std::ranges::fill(values, 1);
        kept.changed();
      }
      throw;
    }
  });
  trial.retry([&] { kept.fetch(); });
  CHECK(values == Ints(values.size(), 101 * 101 * 101));
}

void steps_between_files(Trial& trial) {
  const TempFolder folder;
  const auto path = folder / "values";
  write_text(path, as_text(Ints(n, 1)));
  Pipeline job;
  job.output(job.iterate("mix", 3, job.input<int>(read_file(path)), {1, 1}, Neighbours{}),
             write_file(path));
  trial.run(job, {.chunk = n / 2, .depth = 1, .device_memory = 1_KiB, .steps_per_pass = 1});
  CHECK(read_text(path) == as_text(Ints(n, 101 * 101 * 101)));
  CHECK(folder.size() == 1);
}

void task_graph(Trial& trial) {
  const Ints in = series(n);
  Ints out(n);
  int total = 0;
  const Buffer<int> there = trial.retry([&] { return Buffer<int>(trial.runtime.device(), n); });
  TaskGraph graph;
  graph.copy(there, in);
  graph.kernel(each("negate", n, Negate{there.data()}, {writes(there)}));
  graph.copy(out, there);
  graph.host("add up", {reads(out)}, [&] { total = std::reduce(out.begin(), out.end()); });
  Plan plan = trial.retry([&] { return trial.runtime.prepare(graph); });
  trial.retry([&] { return plan.start().wait(); });
  CHECK(total == -66);
}

void recorded_streams(Trial& trial) {
  const Device& device = trial.runtime.device();
  const Trace trace = trial.retry([&] {
    const Buffer<int> here(device, n, {Memory::pinned});
    const Buffer<int> there(device, n);
    std::ranges::fill(here, 7);
    const Stream up(device);
    const Stream down(device);
    Event uploaded(device);
    Recording recording(device);
    up.copy(there, here);
    up.record(uploaded);
    down.wait(uploaded);
    down.launch(each("negate", n, Negate{there.data()}, {writes(there)}));
    down.copy(here, there);
    down.synchronize();
    CHECK(std::ranges::count(here, -7) == n);
    return recording.finish();
  });
  CHECK(find_races(trace).empty());
}

void comparison(Trial& trial) {
  const Ints in = series(n);
  Ints out(n);
  Pipeline job;
  job.output(job.map("twice", Twice{}, job.input(in)), out);
  CHECK(trial.retry([&] { return compare(trial.runtime, job, {.repeat = 1}); }).verified());
}

}  // namespace

const std::vector<FaultJob>& fault_jobs() {
  static const std::vector<FaultJob> jobs{{"first", first},
                                          {"from pinned memory", from_pinned_memory},
                                          {"timed link", timed_link},
                                          {"blur_gradient", blur_gradient},
                                          {"file_histogram", file_histogram},
                                          {"live_filter", live_filter},
                                          {"keep_records", keep_records},
                                          {"running_total", running_total},
                                          {"running_total on two devices", running_total, 2},
                                          {"project_rows", project_rows},
                                          {"through the host", through_the_host},
                                          {"kept input and table", kept_input_and_table},
                                          {"steps on a kept array", steps_on_a_kept_array},
                                          {"steps between files", steps_between_files},
                                          {"task_graph", task_graph},
                                          {"recorded streams", recorded_streams},
                                          {"compare", comparison}};
  return jobs;
}

}  // namespace sluice::test
