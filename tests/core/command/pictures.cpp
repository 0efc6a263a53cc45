// A picture looks the same after a filter, or else one note says why not.

#include <algorithm>
#include <cstdlib>

#include "core/command/process.hpp"

using namespace sluice;
using namespace sluice::test;
using namespace std::string_literals;

namespace {

const char* test_data() { return std::getenv("SLUICE_TEST_DATA"); }

struct Pictures : Shell {
  /// The file that `line` writes, which must say nothing; or one note with `lost`, if that is
  /// given.
  std::string written(const std::string& line, const std::string& name,
                      std::string_view lost = {}) const {
    const Outcome outcome = sluice("run " + line + " -o " + name);
    INFO(line, ": ", outcome.err);
    REQUIRE(outcome.status == 0);
    CHECK(std::ranges::count(outcome.err, '\n') == (lost.empty() ? 0 : 1));
    CHECK(has(outcome.err, lost));
    return name == "-" ? outcome.out : read_text(folder / name);
  }

  void link_ordinary_files() const {
    const auto ordinary = std::filesystem::absolute(test_data()) / "ordinary";
    for (const auto& file : std::filesystem::directory_iterator(ordinary))
      std::filesystem::create_symlink(file.path(), folder.path() / file.path().filename());
  }
};

/// Big-endian EXIF's entry for the orientation 6.
const std::string turned = "\1\x12\0\3\0\0\0\1\0\6"s;

}  // namespace

TEST_CASE_FIXTURE(Pictures, "filters carry the largest value, and canny takes it as white") {
  write_text(folder / "4.pgm", "P2 4 1 15 0 0 15 15");
  write_text(folder / "12.pgm", "P2 4 1 4095 0 0 4095 4095");
  for (const std::string filter : {"scale", "box", "maxpool"}) {
    CHECK(written(filter + " 4.pgm", "o.pgm").starts_with("P5\n4 1\n15\n"));
    CHECK(written(filter + " 12.pgm", "o.pgm").starts_with("P5\n4 1\n4095\n"));
  }
  for (const std::string name : {"4.pgm", "12.pgm"})
    CHECK(written("canny " + name, "o.pgm") == "P5\n4 1\n255\n\0\xff\0\0"s);

  const std::string_view lost = "largest value (15)";
  CHECK(written("scale 4.pgm --by 17", "o.pgm", lost) == "P5\n4 1\n255\n\0\0\xff\xff"s);
  CHECK(written("add 4.pgm 4.pgm", "o.pgm", lost) == "P5\n4 1\n255\n\0\0\x1e\x1e"s);
  CHECK(written("scale 4.pgm", "-", lost) == "\0\0\x0f\x0f"s);
  written("scale 4.pgm", "o.png", lost);
  written("sum 4.pgm", "total.npy");
}

TEST_CASE_FIXTURE(Pictures, "the orientation goes wherever the rows and columns do") {
  write_text(folder / "in.pgm", "P2 2 1 255 1 2");
  const auto exif =
      "\xff\xe1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\1"s + turned + std::string(6, '\0');
  write_text(folder / "in.jpg", written("scale in.pgm", "in.jpg").insert(2, exif));
  for (const std::string job : {"box", "maxpool", "canny", "scale --by 2", "add in.jpg"}) {
    CHECK(has(written(job + " in.jpg", "o.jpg"), turned));
    CHECK(has(written(job + " in.jpg", "o.png"), turned));
  }
  CHECK(has(written("box o.png", "back.jpg"), turned));
  written("box in.jpg", "o.pgm", "orientation (6)");
}

TEST_CASE_FIXTURE(Pictures, "the transparent colour follows its pixels" *
                                doctest::skip(test_data() == nullptr)) {
  link_ordinary_files();
  for (const std::string filter : {"scale", "box", "maxpool"})
    CHECK(has(written(filter + " key.png", "o.png"), "tRNS\0\xff\0\0\0\xff"s));
  CHECK(has(written("scale key.png --by -1 --plus 255", "o.png"), "tRNS\0\0\0\xff\0\0"s));
  CHECK_FALSE(has(written("scale key.png --by 2", "o.png", "transparent colour"), "tRNS"));
  CHECK_FALSE(has(written("canny key.png", "o.png"), "tRNS"));
  written("scale key.png", "o.jpg", "transparent colour");
}

TEST_CASE_FIXTURE(Pictures, "ordinary files give their right results" *
                                doctest::skip(test_data() == nullptr)) {
  link_ordinary_files();
  CHECK(has(written("box portrait.jpg", "o.jpg"), turned));
  for (const std::string name : {"max15.pgm", "max4095.pgm"}) {
    CHECK(written("scale " + name, "o.pgm") == read_text(folder / name));
    CHECK(std::ranges::count(written("canny " + name, "-"), '\xff') == 16);
  }
  CHECK(output("run sum padded_end.jpg") == "144112\n");
  CHECK(output("run sum surplus.pgm") == "10\n");
  refuses("run sum lab.raw", {"text"});
  refuses("run sum a.npz", {"zip archive"});
  CHECK(has(sluice("run sum a.npz --dtype uint8").err, "zip archive"));
}
