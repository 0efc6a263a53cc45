// k-means on a line: twenty runs over values that cross the link once.

#include <cmath>
#include <iostream>
#include <span>
#include <vector>

#include <sluice/sluice.hpp>

int main() {
  // Three clusters, around 0, 10 and 20.
  std::vector<float> values(900'000);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(i % 3 * 10 + i % 5) - 2;
  std::vector<float> now{5, 9, 13};
  std::vector<double> totals(2 * now.size());

  // [job]
  sluice::Runtime runtime;
  const sluice::Kept<float> points = runtime.keep(values);
  sluice::Pipeline job;
  const auto centres = job.resident(now);
  const auto sums = job.resident<double>(totals.size());
  job.for_each("assign", reads(job.input(points)), reads(centres), accumulates(sums),
               [] SLUICE_FN(sluice::Position at, sluice::Rows<const float> in,
                            std::span<const float> centre, std::span<double> sum) {
                 const float x = in[at.item];
                 std::size_t best = 0;
                 for (std::size_t k = 1; k < centre.size(); ++k) {
                   if (std::abs(x - centre[k]) < std::abs(x - centre[best])) best = k;
                 }
                 sluice::atomic_add(sum[2 * best], static_cast<double>(x));
                 sluice::atomic_add(sum[2 * best + 1], 1);
               });
  job.output(sums, totals);

  sluice::Plan plan = runtime.prepare(job);
  for (int round = 0; round < 20; ++round) {
    plan.bind(centres, now);
    plan.run();  // Only the first uploads the points.
    for (std::size_t k = 0; k < now.size(); ++k) {
      if (totals[2 * k + 1] > 0) now[k] = static_cast<float>(totals[2 * k] / totals[2 * k + 1]);
    }
  }
  // [/job]

  std::cout << "centres at " << now[0] << ", " << now[1] << " and " << now[2] << '\n';
  return now == std::vector<float>{0, 10, 20} ? 0 : 1;
}
