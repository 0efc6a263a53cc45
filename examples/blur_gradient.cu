// A blur, then a gradient, on an image that is larger than the device budget. The two halos add up,
// and the blurred image never leaves the device.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <random>
#include <vector>

#include <sluice/sluice.hpp>

using namespace sluice::literals;
using In = sluice::Rows<const std::uint8_t>;
using Out = sluice::Rows<std::uint8_t>;

constexpr std::int64_t rows = 2048, columns = 2048;

// Rows beyond the image are filled by the edge rule; columns are the stage's own business.
SLUICE_FN int pixel(In in, std::int64_t row, std::int64_t column) {
  return in(row, std::clamp<std::int64_t>(column, 0, columns - 1));
}

int main() {
  std::vector<std::uint8_t> pixels(rows * columns);
  std::generate(pixels.begin(), pixels.end(), std::minstd_rand());
  std::vector<std::uint8_t> edges(pixels.size());

  sluice::Pipeline job;
  const auto image = job.input(pixels, {.width = columns});
  const auto blurred = job.channel<std::uint8_t>({.width = columns});
  const auto gradient = job.channel<std::uint8_t>({.width = columns});
  job.for_each("blur", reads(image, {.before = 1, .after = 1}), writes(blurred),
               [] SLUICE_FN(sluice::Position at, In in, Out out) {
                 int sum = 0;
                 for (int i = 0; i < 9; ++i)
                   sum += pixel(in, at.item + i / 3 - 1, at.column + i % 3 - 1);
                 out(at.item, at.column) = static_cast<std::uint8_t>(sum / 9);
               });
  job.for_each("gradient", reads(blurred, {.before = 1, .after = 1}), writes(gradient),
               [] SLUICE_FN(sluice::Position at, In in, Out out) {
                 const auto [y, x] = at;
                 const int dx = pixel(in, y, x + 1) - pixel(in, y, x - 1);
                 const int dy = pixel(in, y + 1, x) - pixel(in, y - 1, x);
                 out(y, x) = static_cast<std::uint8_t>((std::abs(dx) + std::abs(dy)) / 2);
               });
  job.output(gradient, edges);

  sluice::Runtime runtime;
  // [budget]
  const sluice::Result run = runtime.run(job, {.device_memory = 1_MiB});
  // [/budget]
  const std::uint64_t peak = runtime.device().memory_use(sluice::Memory::device).peak_bytes;

  const auto chunked = edges;
  std::fill(edges.begin(), edges.end(), 0);
  runtime.run(job, {.layout = sluice::Layout::sync});
  const bool right = chunked == edges && peak <= 1_MiB;
  std::cout << sluice::format_size(pixels.size()) << " in " << run.chunks << " chunks and "
            << sluice::format_size(peak)
            << " of device memory: " << (right ? "the same as in one piece" : "WRONG") << '\n';
  return right ? 0 : 1;
}
