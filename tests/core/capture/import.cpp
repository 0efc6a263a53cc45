#include <sluice/measure/capture_diagnosis.hpp>
#include <sluice/trace/order.hpp>

#include "capture/signatures.hpp"
#include "core/capture/script.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

std::vector<Operation> of_kind(const Trace& trace, Operation::Kind kind) {
  std::vector<Operation> found;
  std::ranges::copy_if(trace.operations, std::back_inserter(found),
                       [&](const Operation& operation) { return operation.kind == kind; });
  return found;
}

std::vector<std::string> names_of_phases(const Script& script) {
  std::vector<std::string> names;
  for (const auto& phase : script.process().phases) names.push_back(phase.name);
  return names;
}

}  // namespace

TEST_CASE_FIXTURE(Arrays, "calls become operations with their sites, streams and times") {
  process_chunk(0, first, legacy);
  const CapturedProcess captured = process();
  const Trace trace = part_of(captured.trace, captured.work);
  REQUIRE(trace.operations.size() == 3);
  CHECK((trace.captured && trace.times == Trace::Times::measured && trace.device == "no GPU"));
  const Operation& upload = trace.operations[0];
  CHECK((upload.kind == Operation::Kind::upload && upload.memory == Memory::pinned));
  CHECK(upload.bytes == chunk_bytes);
  CHECK(upload.time.length() == doctest::Approx(0.201));
  CHECK(trace.lanes[upload.lane].kind == Lane::Kind::non_blocking_stream);
  CHECK(trace.buffers.at(*upload.accesses.at(1).buffer).name == "cudaMalloc at a.cu:2");
  const Operation& kernel = trace.operations[1];
  CHECK((kernel.name == "polish" && site_of(kernel) == "a.cu:11"));
  CHECK(trace.lanes[kernel.lane].kind == Lane::Kind::default_stream);
  check_error([&] { part_of(trace, {2, 4}); }, {"operations 2 to 4", "a trace of 3"});
}

TEST_CASE_FIXTURE(Arrays, "each thread has a lane, and a default stream of its own") {
  bool at_once = true;
  SUBCASE("threads that run at once") {}
  SUBCASE("threads that take turns share a lane") { at_once = false; }
  const std::uint64_t start = now;
  for (thread = 0; thread < 3; ++thread) {
    if (at_once) now = start;
    process_chunk(static_cast<std::uint64_t>(thread), per_thread);
  }
  const Trace trace = process().trace;
  CHECK(std::ranges::count(trace.lanes, Lane::Kind::issuer, &Lane::kind) == (at_once ? 3 : 1));
  CHECK(std::ranges::count(trace.lanes, Lane::Kind::blocking_stream, &Lane::kind) == 3);
  const auto kernels = of_kind(trace, Operation::Kind::kernel);
  CHECK(trace.lanes[kernels.at(2).issuer].name == (at_once ? "host 3" : "host"));
  CHECK(trace.lanes[kernels.at(2).lane].name == "host 3's own");
}

TEST_CASE_FIXTURE(Arrays, "work whose clock is ahead of the host's is moved after its call") {
  const std::uint64_t start = now;
  work(call("memset", "cudaMemset", 9, {{"stream", first}}), {{"does", "memset"}}, start - 30'000,
       5000);
  const Operation fill = of_kind(process().trace, Operation::Kind::device_copy).at(0);
  CHECK(fill.time.start == doctest::Approx(fill.call.start));
}

TEST_CASE_FIXTURE(Arrays, "a graph runs when it is launched, with its branches side by side") {
  call("begin graph", "cudaStreamBeginCapture", 20, {{"stream", first}});
  record(50, first);
  wait(second, 50);
  reports_times = false;
  process_chunk(0, first);
  process_chunk(0, second);
  reports_times = true;
  call("end graph", "cudaStreamEndCapture", 21, {{"stream", first}});
  const Json node{{"does", "kernel"}, {"kernel", kernel(polish)}, {"blocks", 10}};
  const std::uint64_t id = call("graph launch", "cudaGraphLaunch", 22, {{"stream", first}});
  const std::uint64_t forked = work(id, node, now, 1'000'000);
  work(id, node, forked + 1000, 1'000'000);
  work(id, node, work(id, node, forked + 2000, 2'000'000) + 1000, 1'000'000);
  download(host, out, 1000, first, 23);
  upload(in, host + 1000, 1000, second, 24);

  const CapturedProcess captured = process();
  CHECK(of_kind(captured.trace, Operation::Kind::upload).size() == 1);
  const auto nodes = of_kind(captured.trace, Operation::Kind::kernel);
  REQUIRE(nodes.size() == 4);
  CHECK(nodes[1].lane != nodes[2].lane);
  CHECK(mentions(captured.notes, "launches of graphs (1)"));
  CHECK(!mentions(captured.notes, "no times"));
  CHECK(diagnose(capture()).processes[0].replayed_ms == doctest::Approx(4.02).epsilon(0.01));
}

TEST_CASE_FIXTURE(Arrays, "what has no times, or is not modelled, is counted and named") {
  process_chunk(0, first);
  call("other", "cudaMemPrefetchAsync", 20);
  call("other", "cudaMemPrefetchAsync", 20);
  reports_times = false;
  process_chunk(1, first);
  add({{"is", "left out"}, {"calls", 12}});
  const CapturedProcess captured = process();
  CHECK(captured.work.end - captured.work.first == 3);
  CHECK(of_kind(captured.trace, Operation::Kind::download).size() == 2);
  CHECK(mentions(captured.notes, "not modelled: 2 cudaMemPrefetchAsync"));
  CHECK(mentions(captured.notes, "no times for 3 of the calls"));
  CHECK(mentions(captured.notes, "the last 12 are left out"));
}

TEST_CASE_FIXTURE(Arrays, "the process that used a device most comes first") {
  process_chunk(0, first);
  begin_process(8);
  begin_process(9);
  launch("long()", {}, legacy, 30, 5'000'000);
  const Capture all = capture();
  REQUIRE(all.processes.size() == 2);
  CHECK((all.processes[0].pid == 9 && all.processes[1].pid == 7));
}

TEST_CASE_FIXTURE(Arrays,
                  "the rounds of a loop are one phase, and other code after a pause is another") {
  const auto loop = [&](double pause_ms) {
    for (std::uint64_t i = 0; i < 4; ++i) {
      upload(in, host, chunk_bytes, first, 10);
      compute(pause_ms);
      launch("step()", {}, first, 11);
      synchronize(first, 12);
      compute(pause_ms);
    }
  };
  SUBCASE("like pauses, however long") {
    loop(400);
    CHECK(process().phases.empty());
  }
  SUBCASE("other code") {
    loop(5);
    launch("finish()", {}, first, 20);
    CHECK(names_of_phases(*this) == std::vector<std::string>{"from a.cu:10", "from a.cu:20"});
  }
  SUBCASE("the same code after a long pause") {
    loop(5);
    compute(1000);
    loop(5);
    CHECK(process().phases.size() == 2);
  }
}

TEST_CASE_FIXTURE(Arrays, "outermost ranges are phases, and those that take turns are one") {
  int ranges = 0;
  const auto in_range = [&](const std::string& name, const auto& body) {
    const int range = ++ranges;
    add({{"is", "open range"}, {"range", range}, {"time", ++now}, {"name", name}});
    body();
    add({{"is", "close range"}, {"range", range}, {"time", ++now}});
  };
  const auto some_work = [&] { process_chunk(0, first); };
  in_range("warm up", [&] { in_range("inner", some_work); });
  in_range("no work", [] {});
  for (int round = 0; round < 3; ++round) {
    in_range("load", some_work);
    in_range("solve", some_work);
  }
  CHECK(names_of_phases(*this) == std::vector<std::string>{"warm up", "load, solve"});
}

TEST_CASE("a demangled name gives a short name and parameters") {
  using Types = std::vector<std::string>;
  const char* const name =
      "void (anonymous namespace)::lib::each<main::{lambda(int)#1}, 4>(std::pair<int, int>, float "
      "const*)";
  CHECK(capture::short_name(name) == "lib::each");
  CHECK(capture::parameters_of(name) == Types{"std::pair<int, int>", "float const*"});
  CHECK(capture::short_name("Job::run(int) const") == "Job::run");
  CHECK(capture::short_name("f(int) [clone .cold]") == "f");
  CHECK(capture::short_name("a::f(int)::{lambda()#1}::operator()() const") == "a::f");
  CHECK(capture::short_name("Job::run() const::{lambda()#2}::operator()() const") == "Job::run");
  CHECK(capture::short_name("plain_c") == "plain_c");
  CHECK(capture::parameters_of("plain_c").empty());
  CHECK(capture::parameters_of("none()").empty());
}

TEST_CASE_FIXTURE(Arrays, "a damaged capture is refused, with its line") {
  process_chunk(0, first);
  std::string all = text();
  const auto refused = [&](std::initializer_list<std::string_view> parts) {
    std::istringstream damaged(all);
    check_error([&] { Capture::read(damaged, "x"); }, parts);
  };
  const auto replace = [&](const std::string& old, const std::string& with) {
    all.replace(all.find(old), old.size(), with);
  };
  SUBCASE("empty") {
    all.clear();
    refused({"x is not a capture", "put -- before a program"});
  }
  SUBCASE("newer") {
    replace("\"schema\":1", "\"schema\":2");
    refused({"schema 2"});
  }
  SUBCASE("cut after a line") {
    all.resize(all.find("{\"is\":\"end\""));
    refused({"cut short"});
  }
  SUBCASE("cut within a line") {
    all.resize(all.find("multiprocessors"));
    refused({"line 3", "not a JSON object"});
  }
  SUBCASE("twice") {
    all += all;
    refused({"after the end"});
  }
  SUBCASE("a number") {
    replace("\"device\":0", "\"device\":-1");
    refused({"line 3", "\"device\" is not a whole number from 0 to 255"});
  }
  SUBCASE("a reference") {
    replace("\"site\":0", "\"site\":99");
    refused({"line 5", "there is no site 0"});
  }
  SUBCASE("a kind") {
    replace("\"launch\"", "\"lunch\"");
    refused({"cannot be \"lunch\""});
  }
}
