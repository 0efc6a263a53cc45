// A bare task graph. Tasks say which bytes they touch, and the events follow from that: here the
// second half is uploaded while the first is squared, and the host adds up when both are back.

#include <cstdint>
#include <iostream>
#include <numeric>
#include <span>
#include <vector>

#include <sluice/sluice.hpp>

int main() {
  constexpr std::uint64_t n = 2'000'000;
  std::vector<std::uint64_t> values(n);
  std::iota(values.begin(), values.end(), 1);

  sluice::Runtime runtime;
  const sluice::Buffer<std::uint64_t> device(runtime.device(), n, {.name = "values"});
  std::uint64_t total = 0;

  sluice::TaskGraph graph;
  for (const std::uint64_t first : {std::uint64_t{0}, n / 2}) {
    const auto here = std::span(values).subspan(first, n / 2);
    const auto there = device.span(first, n / 2);
    graph.copy(there, here);
    graph.kernel(sluice::each("square", there.size(),
                              [=] SLUICE_FN(std::uint64_t i) { there[i] *= there[i]; },
                              {sluice::writes(there)}));
    graph.copy(here, there);
  }
  graph.host("add up", {sluice::reads(values)},
             [&] { total = std::reduce(values.begin(), values.end()); });
  runtime.run(graph);

  std::cout << "the squares of 1 to " << n << " add up to " << total << '\n';
  return total == n * (n + 1) / 6 * (2 * n + 1) ? 0 : 1;
}
