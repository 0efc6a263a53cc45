// Heat spreads through a plate until it is nearly even. The plate stays on the device between runs,
// and the same program works if only a part of it fits.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

#include <sluice/sluice.hpp>

int main() {
  constexpr std::int64_t side = 48;
  std::vector<float> plate(side * side, 0);
  std::fill_n(plate.begin(), plate.size() / 2, 100.0F);

  // [job]
  sluice::Runtime runtime;
  const sluice::Kept<float> kept = runtime.keep(plate);
  sluice::Pipeline job;
  const auto before = job.input(kept, {.width = side});
  const auto after = job.iterate(
      "heat", 500, before, {.before = 1, .after = 1},
      [] SLUICE_FN(sluice::Position at, sluice::Rows<const float> in, sluice::Rows<float> out) {
        const auto [y, x] = at;
        const float around = in(y - 1, x) + in(y + 1, x) + in(y, x > 0 ? x - 1 : x) +
                             in(y, x < side - 1 ? x + 1 : x);
        out(y, x) = in(y, x) + 0.2F * (around - 4 * in(y, x));
      });
  job.output(after, kept);

  float change = 0;
  const auto changes =
      job.map("change", [] SLUICE_FN(float a, float b) { return std::abs(a - b); }, before, after);
  job.output(
      job.reduce(
          "largest", 0.0F, [] SLUICE_FN(float a, float b) { return a > b ? a : b; }, changes),
      change);

  sluice::Plan plan = runtime.prepare(job);
  do {
    plan.run();
  } while (change > 0.5F);
  kept.fetch();
  // [/job]

  const auto [coldest, hottest] = std::ranges::minmax(plate);
  std::cout << "the plate is between " << coldest << " and " << hottest << '\n';
  return coldest > 49 && hottest < 51 ? 0 : 1;
}
