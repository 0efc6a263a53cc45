// A running total with Thrust, carried from chunk to chunk. Left to itself Thrust would end the
// overlap twice: it waits after each call, and frees its temporaries with cudaFree.

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/transform.h>

#include <iostream>
#include <numeric>
#include <vector>

#include <sluice/sluice.hpp>

// Hands out a stage's scratch, and frees nothing.
struct Arena {
  using value_type = char;
  std::span<std::byte> left;

  char* allocate(std::ptrdiff_t bytes) {
    const std::uint64_t size = sluice::round_up(sluice::Count(bytes), 256);
    if (size > left.size()) throw sluice::InputError("Thrust needs more scratch; declare more");
    return reinterpret_cast<char*>(std::exchange(left, left.subspan(size)).data());
  }
  void deallocate(char*, std::size_t) {}
};

int main() {
  if (sluice::Device::gpus() == 0) {
    std::cout << "skipped: this example needs a GPU\n";
    return 77;
  }
  std::vector<std::int64_t> values(5'000'000), totals(values.size());
  std::iota(values.begin(), values.end(), -1000);

  sluice::Pipeline job;
  const auto sums = job.channel<std::int64_t>();
  const auto carry = job.resident<std::int64_t>(1);
  const auto scratch = job.scratch([](std::uint64_t items) { return items / 8 + 65536; });
  job.stage("scan", reads(job.input(values)), updates(carry), writes(sums), uses(scratch),
            [](sluice::Chunk& chunk, auto in, auto before, auto out, auto room) {
              Arena arena{room};
              const auto on = thrust::cuda::par_nosync(arena).on(chunk.stream());
              thrust::copy(on, in.begin(), in.end(), out.begin());
              thrust::transform(on, in.data(), in.data() + 1, before.data(), out.data(),
                                std::plus<std::int64_t>{});
              thrust::inclusive_scan(on, out.begin(), out.end(), out.begin());
              thrust::copy(on, out.end() - 1, out.end(), before.data());
            });
  job.output(sums, totals);
  const sluice::Result run = sluice::Runtime().run(job);

  std::partial_sum(values.begin(), values.end(), values.begin());
  std::cout << "the total after " << run.chunks << " chunks is " << totals.back() << ": "
            << (totals == values ? "right" : "WRONG") << '\n';
  return totals == values ? 0 : 1;
}
