#pragma once

// Times contenders in turn, and prints the ratios between them.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include <sluice/measure/timing.hpp>
#include <sluice/sluice.hpp>

#include "all_cores.hpp"

namespace sluice::benchmark {

struct Add {
  SLUICE_FN float operator()(float a, float b) const { return a + b; }
};

struct Contender {
  std::string name;
  std::function<void()> run;
};
using Contenders = std::vector<Contender>;

inline Contender planned(std::string name, Plan plan) {
  return {std::move(name), [plan]() mutable { plan.run(); }};
}

inline std::vector<Timing> race(const Contenders& contenders, int rounds) {
  std::vector<std::function<double()>> calls;
  for (const Contender& contender : contenders) {
    contender.run();
    calls.emplace_back([&] { return wall_ms(contender.run); });
  }
  return interleave(calls, rounds);
}

/// Chosen in rounds of its own, so that the ratio is not taken against a lucky draw.
inline Contender fastest(const Contenders& contenders, int rounds = 5) {
  const auto times = race(contenders, rounds);
  return contenders[static_cast<std::size_t>(
      std::ranges::min_element(times, {}, &Timing::median_ms) - times.begin())];
}

inline void print(const std::string& what, const Timing& over, const Timing& under,
                  const char* must) {
  const Ratio ratio = ratio_of_pairs(over.samples_ms, under.samples_ms);
  std::printf("%-62s %8.4g / %8.4g ms  %6.3f (%.3f to %.3f)  %s\n", what.c_str(), over.median_ms,
              under.median_ms, ratio.median, ratio.interval->low, ratio.interval->high, must);
  std::fflush(stdout);
}

/// Three arrays for c = f(a, b), in one kind of memory. The inputs do not pack.
template <class T>
struct Arrays {
  Arrays(const Device& device, std::size_t n, Memory memory)
      : a(device, n, {memory}), b(device, n, {memory}), c(device, n, {memory}) {
    on_all_cores(n, [&](std::size_t i) {
      a[i] = static_cast<T>(i * 2654435761U >> 8 & 0xFFFFF);
      b[i] = static_cast<T>(i * 2246822519U >> 8 & 0xFFFFF);
      c[i] = 0;
    });
  }

  /// Runs each contender on a spoiled output, and throws unless c[i] is then `expected(i)`.
  template <class F>
  void verify(const Contenders& contenders, std::size_t n, F expected) const {
    for (const Contender& contender : contenders) {
      on_all_cores(n, [&](std::size_t i) { c[i] = expected(i) + 1; });
      contender.run();
      if (!for_all(n, [&](std::size_t i) { return c[i] == expected(i); }))
        throw Error(contender.name + " gave a wrong result");
    }
  }

  Buffer<T> a;
  Buffer<T> b;
  Buffer<T> c;
};

inline Pipeline add(const Arrays<float>& arrays, std::size_t n) {
  Pipeline job;
  job.output(job.map("add", Add{}, job.input(arrays.a.span(0, n)), job.input(arrays.b.span(0, n))),
             arrays.c.span(0, n));
  return job;
}

inline void verify_add(const Arrays<float>& arrays, std::size_t n, const Contenders& contenders) {
  arrays.verify(contenders, n, [&](std::size_t i) { return arrays.a[i] + arrays.b[i]; });
}

struct Part {
  const char* name;
  std::function<void(Runtime&)> run;
};

/// The body of `main`: runs the parts that the arguments name, or else all.
inline int run_parts(int argc, char** argv, const std::vector<Part>& parts) try {
  const std::set<std::string> wanted(argv + 1, argv + argc);
  Runtime runtime({.backend = Backend::cuda});
  std::printf(
      "%s, %u workers. Medians, then the median ratio of interleaved pairs with its 95%% "
      "interval.\n",
      runtime.device().properties().name.c_str(), runtime.threads());
  for (const Part& part : parts) {
    if (wanted.empty() || wanted.contains(part.name)) part.run(runtime);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

}  // namespace sluice::benchmark
