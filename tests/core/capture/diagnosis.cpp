#include <sluice/model/simulate.hpp>
#include <sluice/report/capture.hpp>

#include "core/capture/script.hpp"
#include "report/text.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// A link of 50 GB/s each way, even when both are busy.
Profile even_link() {
  Profile profile = Profile::named("h200");
  profile.upload_gb_s = profile.download_gb_s = {50};
  profile.duplex_upload_gb_s = profile.duplex_download_gb_s = {50};
  return profile;
}

/// Returns the first finding, once that has been checked.
Finding check_cure(const Script& script, Cause cause, std::string_view where, double cured_ms) {
  const CaptureDiagnosis result = diagnose(script.capture(), even_link());
  const ProcessDiagnosis& process = result.processes.at(0);
  const std::string text = report::text_of(result);
  INFO(text);
  CHECK(process.replayed_ms == doctest::Approx(process.diagnosis.total_ms).epsilon(0.03));
  const Finding finding = process.diagnosis.findings.at(0);
  CHECK(to_string(finding.cause) == to_string(cause));
  CHECK(finding.where == where);
  CHECK(process.diagnosis.total_ms - finding.gain_ms == doctest::Approx(cured_ms).epsilon(0.05));
  CHECK(text.find("Schedule") == std::string::npos);
  return finding;
}

/// Of 32 chunks that overlap fully: the last one's kernel and download follow all the uploads.
constexpr double overlapped_ms = 34 * 0.203;

}  // namespace

TEST_CASE_FIXTURE(Arrays, "pageable copies, and what pinning costs once") {
  host = ordinary_memory;
  for (std::uint64_t i = 0; i < 32; ++i) process_chunk(i, first + i % 3);
  const Finding finding = check_cure(*this, Cause::pageable_copies, "a.cu:12", overlapped_ms);
  CHECK(finding.setup_ms ==
        doctest::Approx(32.0 * chunk_bytes / 1_GiB * even_link().pin_ms_per_gib));
  CHECK(report::text_of(diagnose(capture())).find("does not pay") != std::string::npos);
}

TEST_CASE_FIXTURE(Arrays, "a kernel on the default stream") {
  const Handle blocking[] = {stream(true), stream(true), stream(true)};
  for (std::uint64_t i = 0; i < 32; ++i) {
    // The next upload runs beside the download, since both wait only for the kernel.
    if (i > 0) idle_from -= 203'000;
    process_chunk(i, blocking[i % 3], legacy);
  }
  check_cure(*this, Cause::default_stream, "a.cu:11", overlapped_ms);
}

TEST_CASE_FIXTURE(Arrays, "a wait in the loop") {
  for (std::uint64_t i = 0; i < 32; ++i) {
    process_chunk(i, first + i % 3);
    synchronize(first + i % 3, 13);
  }
  check_cure(*this, Cause::blocked_host, "a.cu:13", overlapped_ms);
}

TEST_CASE_FIXTURE(Arrays, "cudaMemcpy in the loop needs streams too") {
  synchronous = true;
  for (std::uint64_t i = 0; i < 32; ++i) process_chunk(i, legacy);
  const Finding finding = check_cure(*this, Cause::blocked_host, "a.cu:12", overlapped_ms);
  CHECK(finding.advice.find("cudaMemcpyAsync") != std::string::npos);
  CHECK(finding.advice.find("streams") != std::string::npos);
}

TEST_CASE_FIXTURE(Arrays, "a free in the loop") {
  for (std::uint64_t i = 0; i < 32; ++i) {
    const std::uint64_t scratch = allocate(1000, 9);
    process_chunk(i, first + i % 3);
    call("free", "cudaFree", 13, {{"address", scratch}}, idle_from + 100'000);
  }
  check_cure(*this, Cause::blocked_host, "a.cu:13", overlapped_ms);
}

TEST_CASE_FIXTURE(Arrays, "many small copies") {
  for (std::uint64_t at = 0; at < 10 * chunk_bytes; at += 50'000)
    upload(in + at, host + at, 50'000, first, 10);
  check_cure(*this, Cause::chunks_too_small, "a.cu:10", 2);
}

TEST_CASE_FIXTURE(Arrays, "one stream") {
  SUBCASE("with chunks") {
    for (std::uint64_t i = 0; i < 32; ++i) process_chunk(i, first);
    check_cure(*this, Cause::one_stream, "a.cu:10", overlapped_ms);
  }
  SUBCASE("where the kernels are the longest, it is still the upload that waits needlessly") {
    for (std::uint64_t at = 0; at < 32 * chunk_bytes; at += chunk_bytes) {
      upload(in + at, host + at, chunk_bytes, first, 10);
      launch(polish, {in + at, out + at, 1}, first, 11, 203'000);
      download(host + at, out + at, chunk_bytes, first, 12);
    }
    check_cure(*this, Cause::one_stream, "a.cu:10", overlapped_ms);
  }
  SUBCASE("with the data in one piece") {
    synchronous = true;
    upload(in, host, 32 * chunk_bytes, legacy, 10);
    launch(polish, {in, out, 1}, legacy, 11, 6'000'000);
    download(host, out, 32 * chunk_bytes, legacy, 12);
    const Diagnosis diagnosis = diagnose(capture(), even_link()).processes.at(0).diagnosis;
    REQUIRE(diagnosis.findings.size() == 1);
    CHECK(diagnosis.findings[0].cause == Cause::one_stream);
    CHECK(diagnosis.findings[0].gain_ms > 11);
  }
}

TEST_CASE_FIXTURE(Arrays, "uploads behind downloads are named, whichever engine is the busiest") {
  // A whole chunk's copy takes 201'000 ns.
  std::uint64_t upload_bytes = chunk_bytes, kernel_ns = 200'000, download_bytes = chunk_bytes;
  SUBCASE("upload") { download_bytes -= 1000; }
  SUBCASE("compute") { kernel_ns = 201'020; }
  SUBCASE("download") { upload_bytes -= 1000; }
  for (std::uint64_t at = 0; at < 32 * chunk_bytes; at += chunk_bytes) {
    upload(in + at, host + at, upload_bytes, first, 10);
    record(50, first);
    wait(second, 50);
    launch(polish, {in + at, out + at, 1}, second, 11, kernel_ns);
    record(50, second);
    wait(first, 50);
    download(host + at, out + at, download_bytes, first, 12);
  }
  check_cure(*this, Cause::issue_order, "a.cu:10", overlapped_ms);
}

TEST_CASE_FIXTURE(Arrays,
                  "the host's own work can hide behind the device's, but does not go away") {
  for (std::uint64_t i = 0; i < 32; ++i) {
    process_chunk(i, first);
    synchronize(first, 13);
    compute(1);
  }
  check_cure(*this, Cause::host_computes, "a.cu:10", 31.5);
}

TEST_CASE_FIXTURE(Arrays, "small kernels that the default stream keeps apart") {
  for (int i = 0; i < 8; ++i) {
    launch("slow()", {}, stream(true), 10, 2'000'000, 1);
    launch("empty()", {}, legacy, 11, 1000, 1);
  }
  check_cure(*this, Cause::default_stream, "a.cu:11", 2.1);
}

TEST_CASE_FIXTURE(Arrays, "small kernels that wait behind each other in a hardware queue") {
  // A stream's second kernel holds up the stream that is next in its queue, which is the ninth.
  const std::uint64_t start = now + 1'000'000;
  std::vector<Handle> streams(32);
  for (Handle& one : streams) one = stream();
  now = start;
  for (std::uint64_t i = 0; i < 32; ++i) {
    idle_from = start + i % 8 * 8000 + i / 8 * 2'004'000;
    launch("slow()", {}, streams[i], 10, 2'000'000, 1);
    launch("slow()", {}, streams[i], 10, 2'000'000, 1);
  }
  check_cure(*this, Cause::issue_order, "a.cu:10", 4.25);
}

TEST_CASE_FIXTURE(Arrays, "kernels that ran side by side are replayed so, and get no finding") {
  for (const int blocks : {1, 1000}) {
    const std::uint64_t before = idle_from;
    for (const Handle on : {first, second, third}) {
      idle_from = before;
      launch("slow()", {}, on, 10, 2'000'000, blocks);
    }
  }
  const ProcessDiagnosis process = diagnose(capture()).processes.at(0);
  CHECK(process.replayed_ms == doctest::Approx(4).epsilon(0.01));
  CHECK(process.diagnosis.floor_ms == doctest::Approx(4).epsilon(0.01));
  CHECK(process.diagnosis.findings.empty());
}

TEST_CASE_FIXTURE(Arrays, "threads that each wait for their own stream overlap in the model") {
  const std::uint64_t start = now;
  for (thread = 0; thread < 2; ++thread) {
    now = idle_from = start;
    launch("slow()", {}, per_thread, 10, 2'000'000, 1);
    synchronize(per_thread, 11);
    launch("slow()", {}, per_thread, 10, 2'000'000, 1);
  }
  CHECK(diagnose(capture()).processes.at(0).replayed_ms == doctest::Approx(4).epsilon(0.01));
}

TEST_CASE_FIXTURE(Arrays, "set-up between operations is reported apart") {
  launch("warm_up()", {}, first, 8, 1000);
  call("pin", "cudaMallocHost", 9, {{"address", 4096}, {"bytes", 1_GiB}}, now + 400'000'000);
  compute(100);
  for (std::uint64_t i = 0; i < 32; ++i) process_chunk(i, first);
  const ProcessDiagnosis process = diagnose(capture(), even_link()).processes.at(0);
  CHECK(process.diagnosis.setup_ms == doctest::Approx(500).epsilon(0.01));
  REQUIRE(process.diagnosis.findings.size() == 1);
  CHECK(process.diagnosis.findings[0].cause == Cause::one_stream);
  CHECK(process.set_up.at(0).name == "cudaMallocHost");
}

TEST_CASE_FIXTURE(Arrays, "what a program does once is not blamed") {
  launch("warm_up()", {}, first, 8, 1000);
  SUBCASE("a slow first call") {
    const std::uint64_t id = call("memset", "cudaMemset", 9, {{"stream", first}}, now + 9'000'000);
    work(id, {{"does", "memset"}}, now - 8'000'000, 1000);
  }
  SUBCASE("a loop that allocates and clears") {
    for (std::uint64_t i = 1; i <= 3; ++i) {
      call("pin", "cudaHostAlloc", 9, {{"address", i * 1_MiB}, {"bytes", 4096}}, now + 3'000'000);
      work(call("memset", "cudaMemset", 7, {{"stream", first}}), {{"does", "memset"}}, now, 1000);
    }
  }
  for (std::uint64_t i = 0; i < 32; ++i) process_chunk(i, first);
  const Diagnosis diagnosis = diagnose(capture(), even_link()).processes.at(0).diagnosis;
  CHECK(diagnosis.setup_ms == doctest::Approx(9).epsilon(0.01));
  REQUIRE(diagnosis.findings.size() == 1);
  CHECK(diagnosis.findings[0].cause == Cause::one_stream);
}

TEST_CASE_FIXTURE(Arrays, "the verdict points to a phase whose cure the pauses would hide") {
  launch("warm_up()", {}, first, 8, 1000);
  compute(5000);
  for (std::uint64_t i = 0; i < 32; ++i) process_chunk(i, first);
  const std::string text = report::text_of(diagnose(capture(), even_link()));
  INFO(text);
  CHECK(text.find("Look at phase 2.") != std::string::npos);
  CHECK(text.find("Phase 2: from a.cu:10") != std::string::npos);
}

TEST_CASE_FIXTURE(Arrays,
                  "the reports have the promised fields, and keep a kernel's name as text") {
  const std::string hostile = "\x1b[2J</script>";
  for (int i = 0; i < 200; ++i) launch(hostile, {}, first, 10, 1000);
  upload(in, host, 1000, first, 20);
  upload(in, host, 1000, second, 21);
  begin_process(8);
  launch("short()", {}, legacy, 30, 1000);
  const CaptureDiagnosis result = diagnose(capture());
  CHECK(result.has_certain_race());
  CHECK(mentions(result.processes[0].notes, "tracing distorts"));

  std::ostringstream file;
  write_json(file, result);
  const Json json = Json::parse(file.str());
  CHECK((json["schema"] == 1 && json["device"] == "no GPU" && json["simulated"] == false));
  CHECK(json["replayed_ms"] > 0.8);
  const Json& finding = json["diagnosis"]["findings"].at(0);
  CHECK((finding["cause"] == "chunks too small" && finding["where"] == "a.cu:10"));
  CHECK((finding["cost_ms"] > 0 && finding["predicted_gain_ms"] > 0 && finding["setup_ms"] == 0));
  CHECK(json["races"].at(0)["certain"] == true);
  CHECK(json["races"].at(0)["second"]["where"] == "a.cu:21");
  CHECK(json["children"].at(0)["diagnosis"]["total_ms"] > 0);

  const std::string text = report::text_of(result);
  CHECK(text.find("It has a certain race") != std::string::npos);
  CHECK(text.find("\\u001b[2J") != std::string::npos);
  CHECK(text.find('\x1b') == std::string::npos);
  file.str("");
  write_html(file, page_of(result));
  CHECK(file.str().find("It has a certain race") != std::string::npos);
  CHECK(file.str().find('\x1b') == std::string::npos);
}
