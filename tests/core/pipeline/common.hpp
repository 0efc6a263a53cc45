#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"

namespace sluice::test {

using Ints = std::vector<int>;

/// `first`, `first + step` and so on.
inline Ints series(std::size_t size, int first = 0, int step = 1) {
  Ints values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = first + step * static_cast<int>(i);
  return values;
}

struct Twice {
  SLUICE_FN int operator()(int x) const { return 2 * x; }
};

/// The item before, times 100, plus the item after.
struct Neighbours {
  SLUICE_FN void operator()(Position at, Rows<const int> in, Rows<int> out) const {
    out[at.item] = 100 * in[at.item - 1] + in[at.item + 1];
  }
};

struct LookUp {
  SLUICE_FN void operator()(Position at, Rows<const int> in, std::span<const int> table,
                            Rows<int> out) const {
    out[at.item] = table[static_cast<std::size_t>(in[at.item])];
  }
};

struct RunningSum {
  SLUICE_FN void operator()(Position at, Rows<const int> in, std::span<int> sum,
                            Rows<int> out) const {
    for (std::uint64_t i = 0; at.item == 0 && i < in.size(); ++i) out[i] = sum[0] += in[i];
  }
};

/// Writes each item's value that many times.
struct Repeat {
  SLUICE_FN void operator()(Position at, Rows<const int> in, Records<int> out) const {
    for (int k = 0; k < in[at.item]; ++k) {
      const std::uint64_t place = atomic_add(*out.total(), 1);
      if (place < out.capacity()) out.data()[place] = in[at.item];
    }
  }
};

/// A source of 0, 1, 2 and so on, up to `end`.
struct Counter {
  std::uint64_t end = Sink::unlimited;

  std::uint64_t operator()(Chunk& chunk, Rows<int> out) const {
    const std::uint64_t count = std::min(chunk.items(), end - chunk.first());
    std::iota(out.begin(), out.begin() + count, static_cast<int>(chunk.first()));
    return count;
  }
};

inline Channel<int> count_up(Pipeline& job, std::uint64_t end = Sink::unlimited) {
  const auto numbers = job.channel<int>({.name = "numbers"});
  job.source("counter", writes(numbers), Counter{end});
  return numbers;
}

inline void block_until_stopped(const Chunk& chunk) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, chunk.stop_token(), [] { return false; });
}

inline void check_runs_next_job(Runtime& runtime) {
  const Ints in = series(100);
  Ints out(100);
  Pipeline job;
  job.output(job.map("twice", Twice{}, job.input(in)), out);
  runtime.run(job, {.chunk = 7});
  CHECK(out == series(100, 0, 2));
}

}  // namespace sluice::test
