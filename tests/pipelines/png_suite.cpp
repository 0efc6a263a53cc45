#include <cstdlib>

#include <sluice/io.hpp>
#include "box/box.hpp"
#include "canny/canny.hpp"
#include "maxpool/maxpool.hpp"
#include "pipelines/example.hpp"

namespace sluice::test {
namespace {

const char* data_folder() { return std::getenv("SLUICE_TEST_DATA"); }

TEST_CASE("PngSuite, streamed from its files" * doctest::skip(data_folder() == nullptr)) {
  int images = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(data_folder()) / "png")) {
    if (entry.path().extension() != ".png") continue;
    INFO(entry.path().string());
    const io::ArrayFile file = io::open(entry.path());
    for (const Program& program :
         {pipelines::maxpool_program(file.array), pipelines::box_program(file.array),
          pipelines::canny_program(file.array, {20, 60})}) {
      const Example example(program, {read_all(file.source)});
      example.check_from(file.source, {});
      example.check_from(file.source, {.chunk = 3});
    }
    ++images;
  }
  CHECK(images > 0);
}

}  // namespace
}  // namespace sluice::test
