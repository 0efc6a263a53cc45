// Written against release 0.1.0. Later releases may add files here, and never edit this one.

#include <doctest/doctest.h>
#include <unistd.h>

#include <sstream>

#include <sluice/sluice.hpp>

using namespace sluice;

namespace {

Program copying(std::uint64_t items) {
  const Array array{.type = Type::i32, .shape = {items}, .ragged = false};
  return {.name = "copy",
          .inputs = {array},
          .outputs = {array},
          .prepare = one_pipeline([](Pipeline& job, const Ports& ports) {
            const auto same = [](int x) { return x; };
            job.output(job.map("same", same, job.input<int>(ports.inputs[0])), ports.outputs[0]);
          }),
          .reference =
              [](const Ports& ports) {
                std::ranges::copy(values_of<int>(ports.inputs[0]),
                                  values_of<int>(ports.outputs[0]).begin());
              },
          .tolerance = 0};
}

/// No nvcc compiles this file, so its jobs have no GPU code.
struct OnCpu {
  Runtime runtime{{.backend = Backend::cpu}};
  std::vector<int> values = std::vector<int>(4096, 3);
  Workload workload{copying(4096), {read_memory(values)}};
  MeasureOptions options{.schedule = {.chunk = 1024},
                         .repeat = 1,
                         .profile = Profile::named("t4"),
                         .tolerance = 0,
                         .reference = true,
                         .stop = {}};
  std::ostringstream text;

  /// Whether what was written since the last call holds `part`.
  bool wrote(std::string_view part) {
    return std::exchange(text, {}).str().find(part) != std::string::npos;
  }
};

}  // namespace

TEST_CASE("types and arrays") {
  std::uint64_t bytes = 0;
  for (const Type type : {Type::u8, Type::i8, Type::u16, Type::i16, Type::u32, Type::i32, Type::u64,
                          Type::i64, Type::f32, Type::f64}) {
    CHECK(with_type(type, []<class T>(T) { return type_of<T>(); }) == parse_type(to_string(type)));
    bytes += size_of(type);
  }
  const Array array{Type::f32, {3, 4}};
  CHECK((bytes == 42 && array.items() == 3 && array.width() == 4 && array.values() == 12));
  CHECK((array.bytes() == 48 && array != Array{} && to_string(array) == "float32 (3, 4)"));
}

TEST_CASE_FIXTURE(OnCpu, "programs") {
  std::vector<int> out(values.size());
  Steps steps =
      copying(out.size())
          .prepare(runtime, {}, Ports{.inputs = workload.inputs, .outputs = {write_memory(out)}});
  steps.push_back(Step("add", [&] { ++out[0]; }));
  run(steps);
  Step(*steps[0].plan()).run();
  steps[1].run();
  CHECK((steps[1].name() == "add" && out[0] == 4 && out[1] == 3));
}

TEST_CASE("timing") {
  const Timing slow = summarize({2, 4, 6, 8, 10, 12});
  const Timing quick = interleave({[] { return wall_ms([] {}) >= 0 ? 2.0 : 0; }}, 6).at(0);
  CHECK((slow.min_ms == 2 && slow.median_ms == 7 && slow.max_ms == 12));
  const Ratio ratio = ratio_of_pairs(slow.samples_ms, quick.samples_ms);
  const Ratio::Bounds bounds = ratio.interval.value();
  CHECK((ratio.median == 3.5 && bounds.low == 1 && bounds.high == 6));
}

TEST_CASE_FIXTURE(OnCpu, "compare, and its diagnosis") {
  const Comparison found = compare(runtime, workload, options);
  const Setting& setting = found.setting;
  CHECK((setting.name == "copy" && setting.backend == Backend::cpu && setting.device == "t4"));
  CHECK((setting.simulated && setting.repeat == 1 && setting.expected == "reference"));
  CHECK((setting.tolerance == 0 && found.upload_bytes + found.download_bytes == 32_KiB));
  const Comparison::Row& row = found.row("overlap-pinned");
  CHECK((found.verified() && row.verified() && row.mismatch.empty() && found.rows.size() >= 4));
  CHECK((row.name == "overlap-pinned" && row.plans.size() == 1 && !row.first_run_ms));
  const Comparison::Floor& floor = found.floor;
  CHECK(floor.time.median_ms == std::max(floor.kernels_ms, floor.link_ms));
  CHECK((found.pinning_speedup && found.overlap_speedup && found.gb_s(row.time.median_ms) > 0));
  CHECK(std::ranges::count(found.warnings, "") == 0);
  text << found.pageable_speedup << found;
  CHECK(wrote("simulated"));
  write_json(text, found);
  CHECK(wrote("\"overlap_speedup\""));
  CHECK(page_of(found).simulated);

  const Diagnosis why = diagnose(row.trace, *options.profile, floor.time.median_ms);
  CHECK((why.simulated && why.total_ms == found.diagnosis.total_ms && why.dropped == 0));
  CHECK((why.best_speedup >= 1.2) == !why.dominant_engine);
  const EngineUse& engine = why.engines.at(0);
  CHECK((!engine.name.empty() && engine.device == 0 && engine.busy_ms <= why.total_ms));
  double explained = why.floor_ms + why.other_ms;
  for (const Finding& finding : why.findings) explained += finding.cost_ms;
  CHECK((explained == doctest::Approx(why.total_ms) && !why.critical_path.empty()));
  text << why;
  CHECK(wrote("floor"));
  using enum Cause;
  for (const Cause cause : {fill_and_drain, chunks_too_small, chunks_too_large, too_few_slots,
                            slow_staging, slow_source, slow_sink, slow_host_stage, blocked_host,
                            pageable_copies, default_stream, issue_order, serial_stage}) {
    text << Finding{
        .cause = cause, .cost_ms = 1, .gain_ms = 1, .chunk_factor = 1, .text = "t", .advice = "a"};
    CHECK(wrote(to_string(cause)));
  }
}

TEST_CASE_FIXTURE(OnCpu, "sweep and tune") {
  const Sweep found = sweep(
      runtime, workload,
      SweepOptions{.measure = {}, .memory = Memory::pinned, .chunks = {1024}, .streams = {2}});
  CHECK((found.verified() && found.setting.simulated && found.memory == Memory::pinned));
  const Sweep::Point& point = found.points.at(found.chunks.size() - 1).at(found.streams.size() - 1);
  CHECK((point.schedule.streams == 2 && point.predicted_ms > 0 && point.problem.empty()));
  CHECK((point.verified() && !point.automatic && found.automatic.time));
  CHECK(found.best().time->median_ms <= found.baseline.time->median_ms);
  text << found;
  CHECK(wrote("simulated"));
  write_csv(text, found);
  CHECK(wrote(","));
  write_json(text, found);
  CHECK(wrote("\"points\""));
  CHECK(page_of(found).heat_map);

  Pipeline job;
  job.output(job.input(values), values);
  CHECK(tune(runtime, job, TuneOptions{.measure = options, .memory = {}}).chunk == 1024U);
}

TEST_CASE_FIXTURE(OnCpu, "profiles and the probe") {
  Profile own{.name = "own"};
  for (Figure* figure : {&own.upload_gb_s,
                         &own.download_gb_s,
                         &own.duplex_upload_gb_s,
                         &own.duplex_download_gb_s,
                         &own.pageable_upload_gb_s,
                         &own.pageable_download_gb_s,
                         &own.copy_latency_us,
                         &own.copy_engines,
                         &own.queues,
                         &own.giga_operations_s,
                         &own.memory_gb_s,
                         &own.kernel_latency_us,
                         &own.handoff_us,
                         &own.wake_us,
                         &own.copy_call_us,
                         &own.launch_call_us,
                         &own.event_call_us,
                         &own.allocation_us,
                         &own.pin_ms_per_gib,
                         &own.thread_copy_gb_s,
                         &own.host_copy_gb_s,
                         &own.thread_giga_operations_s,
                         &own.host_memory_gb_s}) {
    *figure = {.value = 2, .origin = Figure::Origin::data_sheet};
  }
  own.check();
  const auto path =
      std::filesystem::temp_directory_path() / ("sluice-api-" + std::to_string(::getpid()));
  own.save(path);
  CHECK(Profile::load(path).figures().at(0).second == 2);
  std::filesystem::remove(path);
  CHECK(to_string(Figure::Origin::assumed) != to_string(Figure::Origin::measured));
  CHECK(std::ranges::count(Profile::names(), closest_profile(runtime.device()).name) == 1);

  CHECK_THROWS_AS(probe(runtime.device()), InputError);
  [[maybe_unused]] const Probe shape{.profile = own,
                                     .copies = {CopyRates{.bytes = 1,
                                                          .upload = 1,
                                                          .download = 1,
                                                          .duplex_upload = 1,
                                                          .duplex_download = 1,
                                                          .pageable_upload = 1,
                                                          .pageable_download = 1}},
                                     .host_copies = {HostCopyRate{.threads = 1, .gb_s = 1}}};
}

TEST_CASE_FIXTURE(OnCpu, "the model, and pictures of a trace") {
  const Trace timed = compare(runtime, workload, options).row("sync-pinned").trace;
  const Trace trace = simulate(with_measured_costs(timed, timed), *options.profile);
  CHECK((trace.times == Trace::Times::simulated && extent(trace).length() > 0));

  const Timeline timeline{
      .trace = trace,
      .options = TimelineOptions{.by = By::engine, .columns = 80, .span_ms = 1, .title = "mine"}};
  text << timeline;
  CHECK(wrote("mine"));
  write_svg(text, timeline);
  write_svg(text, {timeline, Timeline{trace, {.by = By::stream}}});
  CHECK(wrote("<svg"));
  write_dot(text, trace, DotOptions{.most_tasks = 9, .title = "mine"});
  CHECK(wrote("digraph"));
  const std::vector traces{LabelledTrace{.label = "mine", .trace = trace}};
  write_perfetto(text, trace);
  write_perfetto(text, traces);
  CHECK(wrote("traceEvents"));

  const Page::HeatMap::Cell cell{.measured_ms = 1, .predicted_ms = 2, .marked = true};
  write_html(text, Page{.title = "mine",
                        .notes = {"a note"},
                        .simulated = true,
                        .traces = traces,
                        .table = Page::Table{.header = {"h"}, .rows = {{"r"}}},
                        .findings = {Page::Finding{.text = "t", .cost_ms = 1, .advice = "a"}},
                        .heat_map = Page::HeatMap{.row_title = "r",
                                                  .column_title = "c",
                                                  .rows = {"1"},
                                                  .columns = {"2"},
                                                  .cells = {{cell}},
                                                  .mark = "m"}});
  CHECK(wrote("a note"));
}
