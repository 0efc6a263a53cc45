#pragma once

// Times a built-in program against a library's way of doing the same job.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/graph/parallel.hpp>
#include <sluice/measure/timing.hpp>
#include <sluice/pipeline/program.hpp>

namespace sluice::contest {

/// Calls `f(offset, piece)` for each piece of `bytes`, on all cores.
template <class F>
void in_pieces(std::span<std::byte> bytes, F f) {
  constexpr std::uint64_t piece = 64_KiB;
  parallel_for(divide_up(bytes.size(), piece), [&](std::uint64_t i) {
    f(i * piece, bytes.subspan(i * piece, std::min(piece, bytes.size() - i * piece)));
  });
}

/// Inputs and one output, in one kind of host memory. The sources must be seekable.
struct Arrays {
  Arrays(const Device& device, Memory memory, const std::vector<Source>& sources,
         std::uint64_t output_bytes)
      : output(device, output_bytes, {.memory = memory}) {
    for (const Source& source : sources) {
      const auto reader = source.open();
      const auto& input =
          inputs.emplace_back(device, source.bytes, BufferOptions{.memory = memory});
      in_pieces(input.span(), [&](std::uint64_t at, auto piece) { reader->read(at, piece); });
      ports.inputs.push_back(read_memory(input));
    }
    ports.outputs.push_back(write_memory(output));
    spoil();
  }

  /// As floats, these bytes are NaN.
  void spoil() const {
    in_pieces(output.span(),
              [](std::uint64_t, auto piece) { std::memset(piece.data(), 0xff, piece.size()); });
  }

  std::vector<Buffer<std::byte>> inputs;
  Buffer<std::byte> output;
  Ports ports;
};

/// Prepares at its first call.
inline std::function<void()> runner(const Program& program, Runtime& runtime, const Arrays& arrays,
                                    const Schedule& schedule = {}) {
  return [program, &runtime, &arrays, schedule, steps = Steps()]() mutable {
    if (steps.empty()) steps = program.prepare(runtime, schedule, arrays.ports);
    run(steps);
  };
}

struct Row {
  std::string name{};
  /// Null for a row that has no result.
  const Arrays* arrays = nullptr;
  std::function<void()> run{};
  bool is_peer = false;
  std::vector<double> ms{};
  std::string fault{};
};

/// Checks each row in a first run, times them in turn, and prints them against the quickest peer.
/// A row that throws drops out. Returns whether all were right.
inline bool hold(const std::string& title, std::vector<Row> rows, int rounds,
                 const std::function<bool(const Arrays&)>& is_right) {
  for (int round = 0; round <= rounds; ++round) {
    for (Row& row : rows) {
      if (round > 0 && row.ms.size() + 1 != static_cast<std::size_t>(round)) continue;
      try {
        if (round == 0) {
          if (row.arrays != nullptr) row.arrays->spoil();
          row.run();
          if (row.arrays != nullptr && !is_right(*row.arrays)) row.fault = "WRONG RESULT";
        } else {
          row.ms.push_back(wall_ms(row.run));
        }
      } catch (const std::exception& error) {
        row.fault = std::string("FAILED: ") + error.what();
      }
    }
  }

  double peer = 0;
  for (Row& row : rows) {
    std::ranges::sort(row.ms);
    if (!row.is_peer || row.ms.empty()) continue;
    const double median = row.ms[row.ms.size() / 2];
    peer = peer == 0 ? median : std::min(peer, median);
  }
  std::printf("%s, %d interleaved rounds\n  %-38s %9s %9s %9s  %s\n", title.c_str(), rounds, "",
              "median ms", "least", "most", "speedup over the best peer");
  for (const Row& row : rows) {
    std::printf("  %-38s", row.name.c_str());
    if (!row.ms.empty()) {
      const double median = row.ms[row.ms.size() / 2];
      std::printf(" %9.2f %9.2f %9.2f", median, row.ms.front(), row.ms.back());
      if (peer != 0) std::printf("  %5.2fx", peer / median);
    }
    std::printf("  %s\n", !row.fault.empty()      ? row.fault.c_str()
                          : row.arrays != nullptr ? "verified"
                                                  : "");
  }
  std::fflush(stdout);
  return std::ranges::all_of(rows, [](const Row& row) { return row.fault.empty(); });
}

}  // namespace sluice::contest
