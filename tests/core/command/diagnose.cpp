// A saved capture, which needs no CUPTI. tests/diagnose runs programs.

#include "core/capture/script.hpp"
#include "core/command/process.hpp"

using namespace sluice;
using namespace sluice::test;

TEST_CASE_FIXTURE(Shell, "diagnose reads a saved capture, and refuses what is none" *
                             doctest::test_suite("cpu")) {
  Arrays script;
  for (std::uint64_t i = 0; i < 8; ++i) script.process_chunk(i, script.first);
  script.upload(script.in, script.host + 20 * chunk_bytes, 1000, script.second, 20);
  write_text(folder / "saved", script.text());
  write_text(folder / "cut", script.text().substr(0, 2000));
  const auto diagnose = [&](const std::string& line) {
    return Process(folder, "diagnose " + line).wait();
  };

  const Outcome plain = diagnose("saved");
  CHECK((plain.status == 0 && plain.out.empty()));
  CHECK(has(plain.err, "1. too few slots"));
  CHECK(diagnose("saved --strict").status == 1);
  CHECK(nlohmann::json::parse(diagnose("--json - saved").out)["races"].size() == 2);

  for (const auto& [line, cause] :
       std::map<std::string, std::string>{{"cut", "damaged at line"},
                                          {"missing", "No such file"},
                                          {SLUICE_BINARY, "put -- before a program"},
                                          {"", "a program after --"},
                                          {"saved -- true", "or one saved capture"},
                                          {"saved --html saved", "would replace"}}) {
    const Outcome refused = diagnose(line);
    CHECK_MESSAGE((refused.status == 2 && has(refused.err, cause)), line, ": ", refused.err);
  }
  CHECK(folder.size() == 2);
  CHECK(diagnose("saved --save again").status == 0);
  CHECK(read_text(folder / "again") == script.text());
}
