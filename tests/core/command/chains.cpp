// Chains on the command line. tests/pipelines/chains.cpp checks their values at random.

#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include <sluice/command/command.hpp>

#include "core/command/process.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct Chains : Shell {
  Chains() {
    std::string picture = "P5 40 30 200\n";
    for (int i = 0; i < 40 * 30; ++i)
      picture += static_cast<char>((i % 40 / 9 + i / 280) % 2 * 120 + i % 7);
    write_text(folder / "in.pgm", picture);
    write_npy("signal.npy", "5,", {1, 2, 3, 4, 5});
    write_npy("taps.npy", "2,", {1, 10});
  }

  std::string written(const std::string& line, const std::string& name = "out.pgm") const {
    output("run " + line + " -o " + name);
    return read_text(folder / name);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Chains, "a chain's options are in its links, or are plain flags") {
  written("box --window 3 in.pgm", "soft.pgm");
  const std::string expected = written("canny --low 20 --high 420 soft.pgm");
  CHECK(expected != written("canny soft.pgm"));
  CHECK(written("box:window=3,canny:low=20:high=420 in.pgm") == expected);
  CHECK(written("--window 3 box,canny:high=420 in.pgm --low=20") == expected);
  CHECK(written("box:window=3 in.pgm") == read_text(folder / "soft.pgm"));
  CHECK(written("box:window=3,box:window=7 in.pgm") == written("box --window 7 soft.pgm"));
}

TEST_CASE_FIXTURE(Chains, "a chain's help has the choices of its links") {
  CHECK(has(output("run box,canny --help"), "--border clamp|reflect"));
}

TEST_CASE("a chain takes the short form of an option, unless two options share it") {
  const auto link = [](const std::string& name, char letter) {
    return command::Entry{.name = name,
                          .options = {{.name = name + "-size", .letter = letter}},
                          .chains = command::Chaining::anywhere};
  };
  const command::Tool tool{.entries = {link("a", 'S'), link("b", 'T'), link("c", 'S')}};
  std::ostringstream out;
  REQUIRE(command::execute(tool, {"run", "a,b,c", "--help"}, out, out) == 0);
  CHECK(has(out.str(), "-T,--b-size"));
  CHECK_FALSE(has(out.str(), "-S,"));
}

TEST_CASE_FIXTURE(Chains, "a step that pins nothing says so") {
  const std::string plan = output("plan box,canny in.pgm");
  CHECK(has(plan, "nothing pinned, beside the graph's own buffers"));
  CHECK_FALSE(has(plan, "at most 0 B"));
}

TEST_CASE_FIXTURE(Chains, "a picture's largest value carries through the links that keep it") {
  CHECK(written("box,maxpool in.pgm").starts_with("P5\n40 30\n200\n"));
  const Outcome scaled = sluice("run scale:by=2,box in.pgm -o out.pgm");
  CHECK(has(scaled.err, "largest value"));
  CHECK(read_text(folder / "out.pgm").starts_with("P5\n40 30\n255\n"));
}

TEST_CASE_FIXTURE(Chains, "the first link may read several files, and the last may print") {
  CHECK(output("run fir:every=2,scale:by=2,sum signal.npy taps.npy") == "138\n");
  written("add,select:above=5 signal.npy signal.npy", "out.npy");
  CHECK(tail("out.npy", 3) == std::vector<float>{6, 8, 10});
}

TEST_CASE_FIXTURE(Chains, "--size generates what every link takes") {
  for (const auto& [links, array] :
       {std::pair("scale,box,maxpool", "uint8 (64, 64)"),
        std::pair("maxpool,canny", "uint8 (64, 64)"), std::pair("add,heat", "float32 (16, 8, 8)"),
        std::pair("heat,kmeans", "float32 (32, 32)"), std::pair("swap,silu", "float32 (1024)"),
        std::pair("fir,maxpool", "float32 (64)")}) {
    CHECK(has(output(std::string("plan --size 4KiB ") + links), array));
    const auto report = nlohmann::json::parse(
        output(std::string("bench --size 4KiB --repeat 1 --json - ") + links));
    for (const auto& row : report.at("runs")) CHECK(row.at("verified") == true);
  }
  CHECK(has(output("sweep scale,box --size 64KiB --repeat 1 --chunk 32,64 --streams 2"),
            "scale,box"));
}

TEST_CASE_FIXTURE(Chains, "a chain that cannot be is refused, by the name of its link") {
  const auto refuses_links = [&](const std::string& links,
                                 std::initializer_list<std::string_view> parts) {
    refuses("run " + links + " in.pgm -o out.npy", parts);
  };
  refuses_links("silu,box", {"box (link 2)", "the result of silu is float32 (30, 40)", "uint8"});
  refuses_links("box,blur", {"no pipeline \"blur\" for link 2", "canny"});
  refuses_links("box,", {"no pipeline \"\" for link 2"});
  refuses_links("box:size=3,canny", {"box (link 1) has no option \"size\"", "window"});
  refuses_links("box,maxpool:window=3", {"maxpool (link 2)", "takes none"});
  refuses_links("box:window,canny", {"box (link 1)", "window=VALUE"});
  refuses_links("canny,box:window=4", {"box (link 2)", "odd"});
  refuses_links("canny,box --round up", {"box (link 2)", "nearest"});
  refuses_links("box,box --window 3", {"--window", "box (link 1)", "box (link 2)"});
  refuses_links("box:window=3,canny --window 5", {"box (link 1) is given window twice"});
  refuses_links("box,add", {"add (link 2)", "start"});
  refuses_links("sum,scale", {"sum (link 1)", "end"});
  refuses_links("box,walk", {"walk (link 2) does not chain"});
  refuses("bench silu,box", {"box (link 2)", "the result of silu"});
}

TEST_CASE_FIXTURE(Chains, "list says of each pipeline whether it chains") {
  std::istringstream lines(output("list"));
  std::map<std::string, std::string> ends;
  for (std::string line; std::getline(lines, line);)
    ends[line.substr(0, line.find(' '))] = line.substr(line.rfind('('));
  CHECK(ends.size() == 17);
  CHECK(ends["box"] == "(chains)");
  CHECK(ends["fir"] == "(starts a chain)");
  CHECK(ends["select"] == "(ends a chain)");
  CHECK(ends["align"] == "(does not chain)");
}
