#include "core/command/process.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct Files : Shell {
  Files() {
    write_npy("a.npy", "3, 2", {1, 2, 3, 4, 5, 6});
    write_npy("b.npy", "3, 2", {10, 20, 30, 40, 50, 60});
  }
};

}  // namespace

TEST_CASE_FIXTURE(Files, "run adds two files, and says nothing in a pipe") {
  const Outcome outcome = sluice("run add a.npy b.npy -o c.npy --chunk 1 --devices 0,0");
  CHECK(outcome.status == 0);
  CHECK(outcome.out + outcome.err == "");
  CHECK(tail("c.npy", 6) == std::vector<float>{11, 22, 33, 44, 55, 66});
}

TEST_SUITE("cpu") {
  TEST_CASE_FIXTURE(Files, "a saved profile changes the plan as its named one does") {
    output("info --profile t4 --save slow.json");
    const std::string slow = output("plan add --size 1GiB --profile slow.json");
    CHECK(slow == output("plan add --size 1GiB --profile t4"));
    CHECK(slow != output("plan add --size 1GiB"));
  }

  TEST_CASE_FIXTURE(Files, "advice that would gain nothing is not given") {
    const auto pinned_findings = [&](const std::string& job) {
      const std::string text = output("bench " + job + " --size 16MiB");
      const auto from = text.find("a traced run of overlap-pinned");
      REQUIRE(from != std::string::npos);
      return text.substr(from);
    };
    CHECK_FALSE(has(pinned_findings("sum"), "pin the memory"));
    CHECK_FALSE(has(pinned_findings("select"), "too few slots"));
    const Outcome least = sluice("plan scan --pinned-memory 1KiB --chunk 1 --depth 1");
    CHECK(least.err.ends_with("(--pinned-memory)\n"));
    CHECK(has(output("plan scale a.npy --schedule zero-copy"), "the rest is copied"));
  }

  TEST_CASE_FIXTURE(Files,
                    "flags go anywhere, values may be negative, and a file may be its own output") {
    output("--chunk 2 run --by -2 scale -o a.npy a.npy --plus=0.5 --shuffle 3");
    CHECK(tail("a.npy", 2) == std::vector{-9.5F, -11.5F});
  }

  TEST_CASE_FIXTURE(Files, "images, raw files and empty arrays go through") {
    write_text(folder / "in.pgm", "P2 3 1 255 1 100 200\n");
    output("run scale in.pgm --by 1.5 -o out.pgm");
    CHECK(read_text(folder / "out.pgm").ends_with("\x02\x96\xff"));
    write_text(folder / "raw", "HAL");
    CHECK(output("run scale raw --dtype uint8 --plus 1 -o -") == "IBM");
    write_npy("none.npy", "0, 5", {});
    output("run add none.npy none.npy -o c.npy");
    CHECK(has(read_text(folder / "c.npy"), "(0, 5)"));
    CHECK(has(output("bench add none.npy none.npy"), "verified"));
  }

  TEST_CASE_FIXTURE(Files, "a 64-bit option keeps all its digits") {
    write_text(folder / "zero", std::string(8, '\0'));
    CHECK(output("run scale zero --dtype u64 --plus 18446744073709551614 -o -") ==
          "\xfe\xff\xff\xff\xff\xff\xff\xff");
  }

  TEST_CASE_FIXTURE(Files, "bad input exits 2 with one line, and leaves no file") {
    write_npy("wide.npy", "2, 3", {1, 2, 3, 4, 5, 6});
    write_npy("cut.npy", "3, 2", {1, 2, 3});
    refuses("run add a.npy wide.npy -o c.npy", {"(3, 2)", "wide.npy", "(2, 3)"});
    refuses("run add a.npy gone.npy -o c.npy", {"gone.npy", "No such file"});
    refuses("run add a.npy cut.npy -o c.npy", {"cut.npy", "cut off"});
    refuses("run add a.npy -o c.npy", {"reads 2 files, but got 1"});
    refuses("run add a.npy b.npy", {"-o"});
    refuses("plan walk --size 1MiB", {"walk has no input for --size"});
    refuses("run add a.npy b.npy -o gone/c.npy", {"gone/c.npy"});
    refuses("run balanced a.npy -o c.npy", {"float32", "uint32"});
    refuses("run add a.npy b.npy -o c.npy --device-memory 1", {"budget"});
  }

  TEST_CASE_FIXTURE(Files, "bad usage exits 2 with one line, and leaves no file") {
    refuses("", {"no command", "bench"});
    refuses("walk", {"no command \"walk\""});
    refuses("run", {"no pipeline", "add"});
    refuses("run sub a.npy b.npy -o c.npy", {"no pipeline \"sub\"", "add"});
    for (const std::string flag :
         {"--chunk", "--depth", "--streams", "--threads", "--device-memory", "--pinned-memory"}) {
      for (const std::string value : {"0", "-1", "two", "99999999999999999999"})
        refuses("run add a.npy b.npy -o c.npy " + flag + " " + value, {flag, value});
    }
    for (const std::string flag : {"--size", "--repeat", "--work"}) {
      for (const std::string value : {"0", "-1"})
        refuses("bench balanced --json r.json " + flag + " " + value, {flag, value});
    }
    refuses("run scale a.npy -o c.npy --by nan", {"--by", "finite"});
    refuses("run add a.npy b.npy -o c.npy --by 2", {"--by", "--help"});
    refuses("run add a.npy b.npy -o c.npy --chunk", {"--chunk"});
    refuses("plan add --schedule fast", {"--schedule", "engines"});
    refuses("plan add --schedule sync --streams 2", {"one stream"});
    refuses("plan add --backend gpu", {"--backend", "cuda, cpu"});
    refuses("plan add --devices 0,,1", {"--devices"});
    refuses("plan add --devices 0x1", {"--devices"});
    refuses("plan add --profile gone", {"gone", "h200"});
    refuses("plan add a.npy b.npy --size 1MiB", {"--size", "input files"});
    refuses("bench add --json - --html -", {"--html", "--json"});
    refuses("bench add --json gone/r.json", {"gone/r.json"});
    refuses("bench add a.npy b.npy --json ./a.npy", {"would replace the input"});
  }

  TEST_CASE_FIXTURE(Files, "cuda by name never falls back; by default it does, and says so") {
    const std::string job = "CUDA_VISIBLE_DEVICES= run add a.npy b.npy -o c.npy";
    const Outcome named = Process(folder, job + " --backend cuda").wait();
    CHECK(named.status == 1);
    CHECK((has(named.err, "driver") || has(named.err, "no GPU") || has(named.err, "toolkit")));
    CHECK(folder.size() == 2);
    const Outcome unnamed = Process(folder, job).wait();
    CHECK(unnamed.status == 0);
    CHECK(has(unnamed.err, "using the cpu backend"));
  }
}
