// The command on jobs that come back to their data.

#include <sstream>

#include <nlohmann/json.hpp>

#include <sluice/command/command.hpp>

#include "core/command/process.hpp"

namespace sluice::test {
namespace {

TEST_CASE_FIXTURE(Shell, "bench gives each row's bytes, and starts each run with nothing kept") {
  const auto rows = [&](const std::string& line) {
    const auto json =
        nlohmann::json::parse(output("bench " + line + " --size 1MiB --repeat 2 --json -"));
    REQUIRE(json["runs"].size() == 4);
    for (const auto& row : json["runs"]) {
      CHECK(row["verified"] == true);
      CHECK(row["upload_bytes"].get<std::uint64_t>() + row["download_bytes"].get<std::uint64_t>() >=
            json["upload_bytes"].get<std::uint64_t>() +
                json["download_bytes"].get<std::uint64_t>());
    }
    for (const auto& finding : json["diagnosis"]["findings"])
      CHECK(finding["cause"] != "uploaded again");
    return json["runs"];
  };
  for (const auto& row : rows("kmeans --clusters 2 --iterations 4"))
    CHECK(row["upload_bytes"] == 1_MiB + 4 * 256);
  for (const auto& row : rows("heat --steps 9 --steps-per-pass 2")) {
    CHECK(row["upload_bytes"] == 1_MiB);
    CHECK(row["download_bytes"] == 1_MiB);
    CHECK(row["plans"][0]["passes"] ==
          (row["name"].get<std::string>().starts_with("sync") ? 1 : 5));
  }
  for (const auto& row : rows("heat --steps 9 --steps-per-pass 3 --device-memory 512KiB"))
    CHECK(row["upload_bytes"] == 3_MiB);
}

TEST_CASE_FIXTURE(Shell, "sweep verifies jobs that iterate") {
  for (const std::string job :
       {"heat --steps 5 --chunk 8,16", "kmeans --iterations 2 --chunk 256,512"}) {
    const auto json = nlohmann::json::parse(
        output("sweep " + job + " --size 256KiB --streams 2 --repeat 1 --json -"));
    REQUIRE(json["points"].size() == 4);
    for (const auto& point : json["points"]) CHECK(point["verified"] == true);
  }
}

TEST_CASE_FIXTURE(Shell, "plan says what stays on the device, and how many passes there are") {
  CHECK(has(output("plan kmeans --size 4MiB"), "all of points, 4 MiB, stays on the device"));
  CHECK(has(output("plan kmeans --size 4MiB --device-memory 2MiB"),
            "of points stays on the device, of 4 MiB"));
  CHECK(has(output("plan heat --size 4MiB"), "in 1 pass"));
  const std::string text = output(
      "plan heat --size 4MiB --device-memory 2MiB --steps-per-pass 25 --save-schedule s.json");
  CHECK(has(text, "in 4 passes"));
  CHECK(has(text, "its 4 MiB stay on the host"));
  CHECK(Schedule::load(folder / "s.json").steps_per_pass == 25U);
}

TEST_CASE_FIXTURE(Shell, "heat and kmeans work on files that are larger than the budgets") {
  std::vector<float> values(512 * 64);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * 7919 % 101);
  write_npy("a.npy", "512, 64", values);
  for (const std::string job :
       {"run heat a.npy --steps 30", "run kmeans a.npy --clusters 3 --iterations 3"}) {
    output(job + " -o whole.npy");
    output(job + " -o parts.npy --device-memory 16KiB --pinned-memory 16KiB");
    CHECK((read_text(folder / "parts.npy") == read_text(folder / "whole.npy")));
  }
  CHECK(folder.size() == 3);
}

TEST_CASE_FIXTURE(Shell, "heat and kmeans refuse what they cannot take") {
  write_npy("line.npy", "6,", std::vector<float>(6));
  write_npy("rows.npy", "3, 2", std::vector<float>(6));
  refuses("run heat line.npy -o out.npy", {"line.npy is float32 (6", "2 or 3 axes"});
  refuses("plan heat --shape 4,4 --dtype float64", {"float64", "convert it"});
  refuses("run heat rows.npy --rate 1e39 -o out.npy", {"--rate 1e39"});
  refuses("run kmeans line.npy -o out.npy", {"line.npy is float32 (6", "2 axes"});
  refuses("plan kmeans --shape 40,4 --dtype int32", {"int32", "convert it"});
  refuses("run kmeans rows.npy --clusters 4 -o out.npy", {"3 points cannot make 4 clusters"});
}

TEST_CASE("a program's own option wins over a shared flag of the same name") {
  std::string seen;
  const auto run = [&](const command::Call& call) {
    seen = call.text("steps-per-pass");
    CHECK_FALSE(call.schedule.steps_per_pass);
  };
  std::ostringstream out;
  const command::Tool tool{
      .entries = {{.name = "own", .options = {{"steps-per-pass"}}, .run = run}}};
  CHECK(command::execute(tool, {"run", "own", "--steps-per-pass", "many", "--backend", "cpu"}, out,
                         out) == 0);
  CHECK(seen == "many");
}

}  // namespace
}  // namespace sluice::test
