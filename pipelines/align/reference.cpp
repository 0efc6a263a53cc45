// Ukkonen's method, which shares no idea with the kernel's. Its work grows with the square of the
// distance and not of the length, so that ten million similar pairs can be checked in a second.

#include <algorithm>
#include <string_view>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/graph/parallel.hpp>

#include "align/align.hpp"

namespace sluice::pipelines {
namespace {

int lower(char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; }

/// For 0 edits, then 1 and so on, finds how far down each diagonal of the table they reach.
std::int64_t fewest_edits(std::string_view a, std::string_view b) {
  const std::int64_t rows = std::ssize(a);
  const std::int64_t columns = std::ssize(b);
  constexpr std::int64_t unreached = -2;
  std::vector<std::int64_t> diagonals(a.size() + b.size() + 3, unreached);
  // By column less row, from -rows - 1 to columns + 1.
  std::int64_t* const reach = diagonals.data() + rows + 1;
  reach[0] = -1;

  for (std::int64_t edits = 0;; ++edits) {
    // One long pair can take minutes.
    if (edits % 256 == 255 && task_stop_token().stop_requested()) throw Cancelled();
    std::int64_t left = unreached;
    for (std::int64_t k = -std::min(edits, rows); k <= std::min(edits, columns); ++k) {
      const std::int64_t last = std::min(rows, columns - k);
      std::int64_t row = std::min(std::max({left, reach[k] + 1, reach[k + 1] + 1}), last);
      while (row < last && lower(a.begin()[row]) == lower(b.begin()[row + k])) ++row;
      left = std::exchange(reach[k], row);
    }
    if (reach[columns - rows] == rows) return edits;
  }
}

}  // namespace

void align_reference(const Ports& ports) {
  const auto record = [&](std::size_t port, std::uint64_t i) {
    const auto offsets = values_of<std::uint64_t>(ports.inputs[port + 1]);
    return std::string_view(values_of<char>(ports.inputs[port]).data() + offsets[i],
                            offsets[i + 1] - offsets[i]);
  };
  const auto out = values_of<std::uint64_t>(ports.outputs[0]);
  parallel_for(out.size(), [&](std::uint64_t i) {
    out[i] = static_cast<std::uint64_t>(fewest_edits(record(0, i), record(2, i)));
  });
}

}  // namespace sluice::pipelines
