// Keeps the records that pass a test, with CUB. Only those come back over the link.

#include <algorithm>
#include <cub/device/device_select.cuh>
#include <iostream>
#include <vector>

#include <sluice/sluice.hpp>

struct Trade {
  std::uint64_t id;
  double price;
  bool operator==(const Trade&) const = default;
};

struct Dear {
  SLUICE_FN bool operator()(const Trade& trade) const { return trade.price > 900; }
};

// With no scratch it only returns the bytes that it needs, as CUB's calls do. In CUDA 12.4
// CUB counts items in an `int`, which is ample for a chunk.
std::size_t keep(std::span<std::byte> scratch, const Trade* in, std::uint64_t items, Trade* out,
                 std::uint64_t* total, cudaStream_t stream) {
  std::size_t bytes = scratch.size();
  const cudaError_t status = cub::DeviceSelect::If(scratch.data(), bytes, in, out, total,
                                                   static_cast<int>(items), Dear{}, stream);
  if (status != cudaSuccess) throw sluice::DeviceError(cudaGetErrorString(status));
  return bytes;
}

int main() {
  std::vector<Trade> trades(2'000'000), dear, expected;
  for (std::uint64_t i = 0; i < trades.size(); ++i) trades[i] = {i, double(i * 7919 % 1000)};

  sluice::Pipeline job;
  const auto kept = job.ragged<Trade>({.most = 1});
  const auto scratch = job.scratch(
      [](std::uint64_t items) { return keep({}, nullptr, items, nullptr, nullptr, {}); });
  job.stage("keep", reads(job.input(trades)), writes(kept), uses(scratch),
            [](sluice::Chunk& chunk, auto in, auto out, auto room) {
              keep(room, in.data(), in.items(), out.data(), out.total(), chunk.stream());
            })
      .on_cpu([](sluice::Chunk&, auto in, auto out) {
        const Trade* const end = std::copy_if(in.begin(), in.end(), out.data(), Dear{});
        *out.total() = static_cast<std::uint64_t>(end - out.data());
      });
  job.output(kept, sluice::collect(dear));
  sluice::Runtime().run(job);

  std::copy_if(trades.begin(), trades.end(), std::back_inserter(expected), Dear{});
  std::cout << "kept " << dear.size() << " of " << trades.size()
            << " trades: " << (dear == expected ? "right" : "WRONG") << '\n';
  return dear == expected ? 0 : 1;
}
