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
