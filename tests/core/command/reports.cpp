#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include <sluice/command/command.hpp>

#include "core/command/process.hpp"
#include "support/backends.hpp"

using namespace sluice;
using namespace sluice::test;
using Json = nlohmann::json;

TEST_CASE_FIXTURE(Shell, "bench writes its JSON alone to standard output, and its other files") {
  const Outcome outcome = sluice(
      "bench balanced --size 4MiB --repeat 3 --json - --html r.html --trace t.json --svg p.svg");
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(has(read_text(folder / "p.svg"), "overlap-pinned"));
  CHECK(has(outcome.err, "using --work "));
  const Json json = Json::parse(outcome.out);
  CHECK(json["schema"] == 1);
  CHECK(json["pipeline"] == "balanced");
  CHECK(json["backend"] == to_string(backend()));
  CHECK(json["simulated"] == (backend() == Backend::cpu));
  CHECK(json["checked_against"] == "reference");
  CHECK(json["upload_bytes"] == 4_MiB);
  CHECK(json["floor_ms"] > 0);
  CHECK(json["overlap_speedup"] > 0);
  std::string names;
  for (const Json& run : json["runs"]) {
    names += run["name"].get<std::string>() + " ";
    CHECK(run["verified"] == true);
    CHECK(run["min_ms"] <= run["median_ms"]);
    CHECK(run["median_ms"] <= run["max_ms"]);
  }
  CHECK(names == "sync-pageable sync-pinned overlap-pageable overlap-pinned ");
  CHECK(has(read_text(folder / "r.html"), "overlap-pinned"));
  CHECK(Json::parse(read_text(folder / "t.json"))["traceEvents"].size() > 12);
}

TEST_SUITE("gpu") {
  TEST_CASE_FIXTURE(Shell, "info measures the link and gives each kernel's occupancy") {
    const std::string text = output("info --save gpu.json");
    for (const std::string_view part : {"multiprocessors", "both at once", "limited by", "100%"})
      CHECK_MESSAGE(has(text, part), text);
    CHECK(Profile::load(folder / "gpu.json").upload_gb_s.origin == Figure::Origin::measured);
  }
}

TEST_SUITE("cpu") {
  TEST_CASE_FIXTURE(Shell, "help, version and list") {
    CHECK(output("--version").starts_with("sluice 0."));
    CHECK(has(output("--help"), "sluice sweep PIPELINE"));
    CHECK(has(output("--help"), "sluice run PIPELINE --each INPUT... -o DIR/"));
    CHECK(has(output("bench --help"), "--repeat"));
    CHECK(has(output("run scale -h"), "(default 1)"));
    CHECK(has(output("list"), "add A B"));
  }

  TEST_CASE_FIXTURE(Shell, "bench prints a table and timelines, marked as simulated") {
    const std::string text =
        output("bench add --size 1MiB --profile t4 --streams 2 --timeline stream");
    for (const std::string_view part :
         {"simulated, for profile t4", "floor", "gain from pinning", "gain from overlap",
          "sync-pageable is not drawn", "depth-first, 2 streams", ">>>>"})
      CHECK_MESSAGE(has(text, part), part);
  }

  TEST_CASE_FIXTURE(Shell, "plan needs no data, and its schedule can be saved and loaded") {
    const std::string text =
        output("plan add --size 4TiB --device-memory 64MiB --save-schedule s.json");
    CHECK(has(text, "1099511627776 items"));
    CHECK(has(text, "because"));
    const auto line = [](const std::string& plan) {
      const std::size_t at = plan.find("schedule ");
      return plan.substr(at, plan.find('\n', at) - at);
    };
    CHECK(line(output("plan add --size 4TiB --load-schedule s.json")) == line(text));
    CHECK(has(output("plan add --load-schedule s.json --chunk 77"), "chunks of 77 items"));
    CHECK(has(output("plan add --size 4TiB --chunk 100 --dot -"), "the start of add"));
  }

  TEST_CASE_FIXTURE(Shell, "sweep writes a table, CSV, JSON, a heat map and its best schedule") {
    const std::string text = output(
        "sweep scale --size 16MiB --pageable --streams 1,4 --profile t4 --csv s.csv "
        "--json s.json --html s.html --save-schedule best.json");
    CHECK(has(text, "4 streams"));
    const Json json = Json::parse(read_text(folder / "s.json"));
    CHECK(json["simulated"] == true);
    CHECK(std::ranges::count(read_text(folder / "s.csv"), '\n') == json["points"].size() + 3);
    CHECK(Json::parse(read_text(folder / "best.json")) == json["best"]["schedule"]);
    int marked = 0;
    for (const Json& point : json["points"]) {
      CHECK(point["verified"] == true);
      CHECK(point["median_ms"] >= json["best"]["median_ms"]);
      marked += point["automatic"] == true ? 1 : 0;
    }
    CHECK(marked == 1);
    CHECK(has(read_text(folder / "s.html"), "chunk items"));
  }

  TEST_CASE_FIXTURE(Shell, "info names set-up problems, and saves a profile that bench reads") {
    const std::string text = output(
        "CUDA_VISIBLE_DEVICES= CUDA_LAUNCH_BLOCKING=1 "
        "CUDA_DEVICE_MAX_CONNECTIONS=1 info --profile t4 --save p.json");
    CHECK(has(text, "unset CUDA_LAUNCH_BLOCKING"));
    CHECK(has(text, "unset CUDA_DEVICE_MAX_CONNECTIONS"));
    CHECK(output("bench add --size 1KiB --profile p.json") ==
          output("bench add --size 1KiB --profile t4"));
  }

  TEST_CASE("a user's program gets raw files, may print, and exits 1 when it is wrong") {
    const auto program = [](const command::Call&, const std::vector<command::Input>& inputs) {
      const auto copy = [](Pipeline& job, const Ports& ports) {
        job.output(job.input<char>(ports.inputs[0]), ports.outputs[0]);
      };
      const auto zeros = [](const Ports& ports) {
        std::ranges::fill(values_of<char>(ports.outputs[0]), 0);
      };
      return Program{"", {inputs[0].array}, {inputs[0].array}, one_pipeline(copy), zeros};
    };
    const auto print = [](const command::Call& call, const Program&,
                          const std::vector<Sink>& outputs) {
      for (const char letter : values_of<char>(outputs[0])) call.out << letter;
    };
    const command::Tool tool{
        "mine", {{.name = "copy", .inputs = {"X"}, .program = program, .print = print}}};
    const TempFolder folder;
    write_text(folder / "in", "12345678");
    std::ostringstream out;
    std::ostringstream err;
    CHECK(command::execute(tool, {"run", "copy", folder / "in", "--backend=cpu"}, out, err) == 0);
    CHECK(out.str() == "12345678");
    CHECK(command::execute(tool, {"bench", "copy", folder / "in", "--backend=cpu"}, out, err) == 1);
    CHECK(has(out.str(), "WRONG"));
    CHECK(err.str().starts_with("mine: sync-pageable is wrong"));
  }
}
