#include <sluice/device/stoppable.hpp>

#include <algorithm>
#include <chrono>

#include <sluice/error.hpp>

namespace sluice {

// An index may take a nanosecond or a second. Asking the token at each would keep the compiler from
// vectorising the first kind, and no fixed length of range suits both. So the clock sets the
// length.
void stoppable_ranges(Count count, const std::stop_token& stop,
                      const std::function<void(std::uint64_t, std::uint64_t)>& work) {
  using Clock = std::chrono::steady_clock;
  // Bounds the delay where the indices turn slow after many quick ones.
  constexpr std::uint64_t longest = 1 << 14;
  std::uint64_t length = 1;
  auto began = Clock::now();
  for (std::uint64_t first = 0; first < count;) {
    if (stop.stop_requested()) throw Cancelled();
    const std::uint64_t end = first + std::min<std::uint64_t>(length, count - first);
    work(first, end);
    first = end;
    const auto now = Clock::now();
    const bool quick = now - began < std::chrono::milliseconds(1);
    length = quick ? std::min(4 * length, longest) : divide_up(length, 2);
    began = now;
  }
}

}  // namespace sluice
