#include <algorithm>
#include <sstream>

#include "command/console.hpp"
#include "core/command/process.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct NotedFiles : Shell {
  NotedFiles() {
    write_npy("a.npy", "2,", {1, 2});
    write_text(folder / "a.raw", std::string(8, '\0'));
    write_text(folder / "a.fa", ">a\nACGT\n");
    write_text(folder / "numbers", "1.5\n2.5\n");
  }

  /// It must succeed, and say just one line, which holds `part`.
  void notes(const std::string& line, std::string_view part) const {
    const Outcome outcome = sluice(line);
    INFO(line, ": ", outcome.err);
    CHECK(outcome.status == 0);
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
    CHECK(has(outcome.err, part));
  }

  void is_quiet(const std::string& line) const {
    const Outcome outcome = sluice(line);
    CHECK_MESSAGE((outcome.status == 0 && outcome.err.empty()), line, ": ", outcome.err);
  }
};

}  // namespace

TEST_SUITE("cpu") {
  TEST_CASE("a note is said once, and only with success, on a terminal too") {
    for (const unsigned columns : {0U, 80U}) {
      for (const int status : {0, 1, 2}) {
        std::ostringstream said;
        command::Console console(said, said, "tool", columns);
        console.note("a note");
        console.note("a note");
        console.finish(status, status == 0 ? "" : "an error");
        CHECK(said.str() == (status == 0 ? "tool: a note\n" : "tool: an error\n"));
      }
    }
  }

  TEST_CASE("a program of one's own gives a note through its call") {
    const command::Entry entry{.name = "own",
                               .run = [](const command::Call& call) { call.note("take care"); }};
    std::ostringstream out;
    std::ostringstream err;
    CHECK(command::execute({.entries = {entry}}, {"run", "own", "--backend", "cpu"}, out, err) ==
          0);
    CHECK(err.str() == "sluice: take care\n");
  }

  TEST_CASE_FIXTURE(NotedFiles, "a spelling that means something else elsewhere gets a note") {
    notes("run sum a.raw --dtype i8", "int8 here, but int64 in NumPy");
    notes("plan sum --size 1KiB --dtype u8", "uint8 here, but uint64 in NumPy");
    is_quiet("run sum a.raw --dtype int8");
    is_quiet("run sum a.raw --dtype u16");
    notes("plan sum --shape 1,000,000", "(1, 0, 0); for one number, write 1000000");
    notes("plan sum --shape 65,036", "(65, 36)");
    notes("sweep sum --size 1KiB --streams 1 --chunk 8,064", "--chunk 8,064");
    for (const std::string shape : {"480,640", "1,224,224", "5,0", "1x000"})
      is_quiet("plan sum --shape " + shape);
  }

  TEST_CASE_FIXTURE(NotedFiles, "--dtype and --shape get a note wherever they are ignored") {
    for (const std::string verb : {"run", "plan", "bench", "sweep"}) {
      notes(verb + " sum a.npy --dtype int32", "--dtype is ignored: no input is raw");
      notes(verb + " align a.fa a.fa --dtype uint8 --shape 4", "--dtype and --shape are ignored");
      notes(verb + " walk -W 4 -I 4 --dtype int32", "--dtype is ignored");
    }
    notes("run sum a.npy --shape 1,2", "--shape is ignored");
    notes("run walk -W 4 -I 4 --shape 4", "--shape is ignored");
    notes("plan align --size 1KiB --dtype uint8", "--dtype is ignored");
    is_quiet("run add a.npy a.raw --dtype float32 --shape 2 -o c.npy");
    is_quiet("plan matmul --dtype float64 --shape 4,8");
  }

  TEST_CASE_FIXTURE(NotedFiles, "text is refused as text, and read as raw only with a note") {
    refuses("run sum numbers", {"plain text"});
    notes("run sum numbers --dtype float32", "plain text");
    notes("run add numbers numbers --dtype float32 -o c.npy", "plain text");
    refuses("run add numbers a.npy --dtype i8 -o d.npy", {"int8 (8)"});
  }

  TEST_CASE_FIXTURE(NotedFiles, "a reader's note gets out, also from within a run") {
    write_text(folder / "text.pgm", "P2 2 1 9 1 2 3");
    notes("run sum text.pgm", "more follows");
    notes("bench sum text.pgm", "more follows");
  }
}
