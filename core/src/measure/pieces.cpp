#include "measure/pieces.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include <sluice/units.hpp>

#include "graph/cores.hpp"

namespace sluice::detail {

void for_pieces(std::uint64_t bytes,
                const std::function<void(std::uint64_t, std::uint64_t)>& work) {
  constexpr std::uint64_t piece = 4_MiB;
  std::atomic<std::uint64_t> next = 0;
  const auto take_pieces = [&] {
    try {
      for (auto at = next.fetch_add(piece); at < bytes; at = next.fetch_add(piece))
        work(at, std::min(piece, bytes - at));
    } catch (...) {
      next = bytes;
      throw;
    }
  };
  const auto threads = std::min<std::uint64_t>(usable_cores(), divide_up(bytes, piece));
  std::vector<std::future<void>> others;
  for (std::uint64_t i = 1; i < threads; ++i)
    others.push_back(std::async(std::launch::async, take_pieces));
  take_pieces();
  for (auto& other : others) other.get();
}

}  // namespace sluice::detail
