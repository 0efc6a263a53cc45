// example_soften_photo IN OUT: a picture, blurred by the library and inverted by a kernel of our
// own.

#include <sluice/io.hpp>
#include <sluice/ops.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  // [job]
  const auto photo = sluice::io::open(argv[1]);
  sluice::Pipeline job;
  const auto soft = sluice::ops::box(job, sluice::io::input<std::uint8_t>(job, photo),
                                     {.window = 5, .samples_per_pixel = photo.samples_per_pixel()});
  const auto invert = [] SLUICE_FN(std::uint8_t x) { return static_cast<std::uint8_t>(255 - x); };
  job.output(job.map("invert", invert, soft), sluice::io::create(argv[2], photo));
  sluice::Runtime().run(job);
  // [/job]
}
