#pragma once

// A stage that forgets chunk.stream(). Two files include this, since nvcc has two default streams.

#include <cuda_runtime.h>

#include <algorithm>
#include <numeric>

#include <sluice/device/buffer.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

namespace {  // NOLINT(misc-anonymous-namespace-in-header)

/// Slow enough that whatever does not wait for it is sure to overtake it.
__global__ void step(const unsigned* in, unsigned* out,
                     std::uint64_t size) {  // NOLINT(misc-definitions-in-headers)
  const std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  for (const auto start = clock64(); clock64() - start < 20'000;) {
  }
  if (i < size) out[i] = 3 * in[i] + 1;
}

/// Runs three launches in one stage, of which `forgets` says which have no stream.
inline void check_forgetful_stage(std::array<bool, 3> forgets) {
  using namespace sluice;
  Runtime runtime = test::make_runtime();
  constexpr std::size_t n = 2'000'003;
  const Buffer<unsigned> in(runtime.device(), n, {Memory::pinned});
  const Buffer<unsigned> out(runtime.device(), n, {Memory::pinned});
  Pipeline job;
  const auto from = job.input(in);
  const auto to = job.channel<unsigned>();
  job.stage("forgetful", reads(from), writes(to),
            [=](Chunk& chunk, Rows<const unsigned> x, Rows<unsigned> y) {
              const unsigned* source = x.data();
              for (const bool forgot : forgets) {
                step<<<blocks(y.size(), 256), 256, 0, forgot ? nullptr : chunk.stream()>>>(
                    source, y.data(), y.size());
                source = y.data();
              }
            });
  job.output(to, out);

  unsigned start = 0;
  for (const Schedule& schedule : test::every_schedule(100'000)) {
    std::iota(in.begin(), in.end(), ++start);
    runtime.run(job, schedule);
    INFO(schedule);
    CHECK(std::ranges::equal(in, out, [](unsigned x, unsigned y) { return y == 27 * x + 13; }));
  }
}

}  // namespace
