#include <sluice/model/stopwatch.hpp>

#include <chrono>

namespace sluice {

double wall_ms(const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace sluice
