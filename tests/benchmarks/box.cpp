// bench_box [SIDE]: box on a square of random bytes against synchronous NPP, copies included.

#include "box/box.hpp"

#include <atomic>

#include "benchmarks/contest.hpp"
#include "npp/npp_box.hpp"

int main(int argc, char** argv) try {
  using namespace sluice;
  using namespace contest;
  const std::uint64_t side = argc > 1 ? std::stoull(argv[1]) : 32768;
  const Array image{Type::u8, {side, side}};
  Runtime runtime({.backend = Backend::cuda});
  const Source source = command::random_input(image, 1).source;
  const Arrays pinned(runtime.device(), Memory::pinned, {source}, image.bytes());
  const Arrays pageable(runtime.device(), Memory::pageable, {source}, image.bytes());
  const Arrays expected(runtime.device(), Memory::pageable, {}, image.bytes());
  const test::NppBox npp(runtime.device(), image);

  const auto equals_reference = [&](const Arrays& arrays) {
    std::atomic equal = true;
    in_pieces(arrays.output.span(), [&](std::uint64_t at, auto piece) {
      if (std::memcmp(piece.data(), &expected.output[at], piece.size()) != 0) equal = false;
    });
    return equal.load();
  };

  bool right = true;
  for (const int window : {5, 15}) {
    const Program box = pipelines::box_program(image, {window});
    box.reference({pageable.ports.inputs, expected.ports.outputs});
    right &= hold("box of " + to_string(image) + ", window " + std::to_string(window) + ", on " +
                      runtime.device().properties().name,
                  {{"NPP, synchronous, pinned", &pinned,
                    [&] { npp(pinned.inputs[0].span(), pinned.output.span(), window); }, true},
                   {"overlap-pinned", &pinned, runner(box, runtime, pinned)},
                   {"overlap-pageable", &pageable, runner(box, runtime, pageable)}},
                  7, equals_reference);
  }
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_box: %s\n", error.what());
  return 1;
}
