// Captures of plain CUDA programs, and streams that such a program lends.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include <sluice/sluice.hpp>

TEST_CASE("a saved capture, and its diagnosis") {
  using namespace sluice;
  const auto path = std::filesystem::path(SLUICE_SAMPLES) / "program.capture";
  const Capture capture = Capture::load(path);
  std::ifstream file(path);
  CHECK(Capture::read(file, "a name").program == capture.program);
  const CapturedProcess& process = capture.processes.at(0);
  const Stretch work = process.work;
  CHECK(part_of(process.trace, work).operations.size() == work.end - work.first);

  const CaptureDiagnosis found = diagnose(capture, Profile::named("h200"));
  const ProcessDiagnosis& first = found.processes.at(0);
  CHECK((first.pid == process.pid && first.replayed_ms > 0 && first.diagnosis.total_ms > 0));
  CHECK(first.races.size() == find_races(process).size());
  std::ostringstream text, json;
  text << found;
  write_json(json, found);
  CHECK(text.str().find(first.program) != std::string::npos);
  CHECK(json.str().find("replayed_ms") != std::string::npos);
  CHECK(!page_of(found).verdict.empty());
}

TEST_CASE("the cpu backend has no stream to borrow") {
  const sluice::Device device({.backend = sluice::Backend::cpu});
  CHECK_THROWS_AS(sluice::Stream::borrow(device, nullptr, "a name"), sluice::InputError);
}

TEST_CASE("released: all that a saved capture holds") {
  using namespace sluice;
  const Capture capture = Capture::load(SLUICE_SAMPLES "/rare.capture");
  CHECK((capture.failure == "was killed by SIGSEGV" && capture.processes.size() == 2));
  CHECK(capture.figures.at(0) == std::pair<std::string, double>{"upload_gb_s", 40.5});
  const CapturedProcess& process = capture.processes.at(0);
  CHECK((process.program == "parent" && process.pid == 7 && process.queues == 4U));
  CHECK((process.has_unseen_order && process.trace.captured && process.trace.dropped == 12));
  const CapturedProcess::Phase& phase = process.phases.at(0);
  CHECK((phase.name == "exchange" && phase.stretch.first < phase.stretch.end));
  CHECK(capture.processes.at(1).notes.at(0).find("another tool") != std::string::npos);

  const auto& operations = process.trace.operations;
  const auto kernel = std::ranges::find(operations, "polish", &Operation::name);
  REQUIRE(kernel != operations.end());
  CHECK((site_of(*kernel) == "a.cu:6" && kernel->share == 0.25 && kernel->accesses.at(0).guessed));

  const CaptureDiagnosis found = diagnose(capture);
  CHECK((found.program == "parent" && found.failure == capture.failure));
  const ProcessDiagnosis& first = found.processes.at(0);
  CHECK((first.profile.queues == 4 && first.trace.device == "no GPU" && !first.notes.empty()));
  const ProcessDiagnosis::Phase& named = first.phases.at(0);
  CHECK((named.name == "exchange" && named.diagnosis.total_ms > 0));
  const auto managed =
      std::ranges::find(first.set_up, "cudaMallocManaged", &ProcessDiagnosis::SetUp::name);
  REQUIRE(managed != first.set_up.end());
  CHECK((managed->bytes == 4096 && managed->ms > 0));
}

TEST_CASE("released: a capture built by hand, and its races") {
  using namespace sluice;
  Trace trace{.times = Trace::Times::measured, .dropped = 0, .captured = true};
  for (const std::uint32_t lane : {1U, 2U}) {
    trace.lanes.push_back({.kind = Lane::Kind::non_blocking_stream, .name = "s"});
    trace.operations.push_back(
        Operation{.kind = Operation::Kind::upload,
                  .lane = lane,
                  .bytes = 4,
                  .memory = Memory::pageable,
                  .accesses = {TracedAccess{
                      .address = 64, .bytes = 4, .writes = true, .buffer = {}, .guessed = false}},
                  .time = {1, 2},
                  .call = {0, 1},
                  .sent = {SentInput{.name = "x", .bytes = 4, .fingerprint = lane}},
                  .ends_run = false,
                  .issuer = 0,
                  .site = "a.cu:" + std::to_string(lane),
                  .by_planner = false,
                  .set_up = false,
                  .call_ms = 1,
                  .share = 1,
                  .returns_early = true,
                  .unpacked_bytes = 0,
                  .in_cuda_graph = false});
  }
  CHECK_FALSE(blocks_in_call(trace.operations[0]));
  CHECK(blocks_in_call({.kind = Operation::Kind::upload, .memory = Memory::pageable}));

  Capture capture{.program = "by hand",
                  .failure = "",
                  .processes = {CapturedProcess{.program = "by hand",
                                                .pid = 1,
                                                .trace = trace,
                                                .work = Stretch{.first = 0, .end = 2},
                                                .phases = {{.name = "second", .stretch = {1, 2}}},
                                                .notes = {},
                                                .has_unseen_order = false,
                                                .queues = {}}},
                  .figures = {}};
  const Race race = find_races(capture.processes[0]).at(0);
  CHECK((race.certain && race.captured && race.later.site == "a.cu:2"));
  CHECK(diagnose(capture).has_certain_race());
  capture.processes[0].trace.operations[1].accesses[0].guessed = true;
  CHECK_FALSE(diagnose(capture).has_certain_race());
}

TEST_CASE("released: the causes and costs that captures and kept arrays have added") {
  using namespace sluice;
  CHECK(to_string(Cause::uploaded_again) == "uploaded again");
  CHECK(to_string(Cause::one_stream) == "one stream");
  CHECK(to_string(Cause::host_computes) == "host computes");
  const Finding finding{.advice = "", .setup_ms = 3, .where = "a.cu:9"};
  const Diagnosis diagnosis{.findings = {finding}, .dropped = 0, .turns_ms = 5, .setup_ms = 7};
  std::ostringstream json;
  write_json(json, CaptureDiagnosis{.program = "by hand",
                                    .failure = "",
                                    .processes = {ProcessDiagnosis{.diagnosis = diagnosis}}});
  for (const char* part : {"\"setup_ms\": 3", "a.cu:9", "\"turns_ms\": 5", "\"setup_ms\": 7"})
    CHECK(json.str().find(part) != std::string::npos);
}

TEST_CASE("released: a GPU lends a stream") {
  using namespace sluice;
  const Device device;
  const Stream own(device);
  if (device.backend() == Backend::cpu) {
    CHECK_THROWS_AS(Stream::borrow(device, own.handle()), InputError);
    return;
  }
  const Stream borrowed = Stream::borrow(device, own.handle());
  CHECK((borrowed.handle() == own.handle() && borrowed.name() == "borrowed"));
}
