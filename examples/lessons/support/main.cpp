#include <exception>
#include <string>

#include <sluice/error.hpp>

#include "support/lesson.hpp"

namespace {

constexpr const char* usage = R"(A lesson's options:
  --check      exit with 1 if a claim of its page did not hold
  --svg FILE   also write its timelines as a picture
  --managed    let lesson 2 use managed memory on a GPU
Set SLUICE_BACKEND=cpu to simulate although there is a GPU.
)";

}  // namespace

int main(int argc, char** argv) try {
  bool check = false;
  bool managed = false;
  std::string picture;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    if (argument == "--check") {
      check = true;
    } else if (argument == "--managed") {
      managed = true;
    } else if (argument == "--svg") {
      if (++i == argc) throw sluice::InputError("--svg names no file; give it a path");
      picture = argv[i];
    } else if (argument == "--help") {
      std::cout << usage;
      return 0;
    } else {
      throw sluice::InputError("a lesson has no option \"" + argument + "\"; see --help");
    }
  }
  const auto device = course::open_device();
  if (!device) {
    std::cerr << "skipped: measuring, which needs a GPU\n";
    return 77;
  }
  course::Lesson lesson(*device, managed);
  teach(lesson);
  const bool held = lesson.conclude();
  if (!picture.empty()) lesson.write_picture(picture);
  return check && !held ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return dynamic_cast<const sluice::InputError*>(&error) != nullptr ? 2 : 1;
}
