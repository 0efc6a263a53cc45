// bench_canny SIDE FOLDER: Sluice's half of canny.py, which takes turns with it.
//
// It writes the image to FOLDER and prints the device's name. For each line of input it then prints
// the milliseconds of a run from pinned memory and of one from pageable memory. At the end of its
// input it writes both results.

#include "canny/canny.hpp"

#include <iostream>

#include <sluice/graph/files.hpp>

#include "benchmarks/contest.hpp"

int main(int argc, char** argv) try {
  using namespace sluice;
  using namespace contest;
  if (argc != 3) throw std::invalid_argument("run tests/benchmarks/canny.py, which starts this");
  const auto save = [&](const char* name, const Buffer<std::byte>& bytes) {
    const auto writer = write_file(std::filesystem::path(argv[2]) / name).open();
    writer->write(0, bytes.span());
    writer->finish(bytes.size());
  };

  const std::uint64_t side = std::stoull(argv[1]);
  const Array image{Type::u8, {side, side}};
  Runtime runtime;
  const Source source = pipelines::hills(image).source;
  const Arrays pinned(runtime.device(), Memory::pinned, {source}, image.bytes());
  const Arrays pageable(runtime.device(), Memory::pageable, {source}, image.bytes());
  save("image", pinned.inputs[0]);
  std::cout << runtime.device().properties().name << '\n' << std::flush;

  const Program canny = pipelines::canny_program(image, {.low = 50, .high = 150});
  const auto from_pinned = runner(canny, runtime, pinned);
  const auto from_pageable = runner(canny, runtime, pageable);
  for (std::string line; std::getline(std::cin, line);)
    std::cout << wall_ms(from_pinned) << ' ' << wall_ms(from_pageable) << '\n' << std::flush;
  save("overlap-pinned", pinned.output);
  save("overlap-pageable", pageable.output);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_canny: %s\n", error.what());
  return 1;
}
