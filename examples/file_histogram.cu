// A histogram of the bytes of a file of any size: `example_file_histogram [FILE]`.

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <iterator>

#include <sluice/sluice.hpp>

int main(int argc, char** argv) try {
  const char* const path = argc > 1 ? argv[1] : "/proc/self/exe";
  std::array<std::uint64_t, 256> counts{};

  // [job]
  sluice::Pipeline job;
  const auto bytes = job.input<std::uint8_t>(sluice::read_in_order(path));
  const auto bins = job.resident<std::uint64_t>(256);
  job.for_each("count", reads(bytes), accumulates(bins),
               [] SLUICE_FN(sluice::Position at, sluice::Rows<const std::uint8_t> in,
                            std::span<std::uint64_t> partial) {
                 sluice::atomic_add(partial[in[at.item]], 1);
               });
  job.output(bins, counts);
  const sluice::Result run = sluice::Runtime().run(job);
  // [/job]

  std::array<std::uint64_t, 256> expected{};
  std::ifstream file(path, std::ios::binary);
  std::for_each(std::istreambuf_iterator<char>(file), {},
                [&](char byte) { ++expected[static_cast<std::uint8_t>(byte)]; });
  const auto most = std::max_element(counts.begin(), counts.end());
  std::cout << *most << " of " << run.items << " bytes are " << most - counts.begin() << ": "
            << (counts == expected ? "right" : "WRONG") << '\n';
  return counts == expected ? 0 : 1;
} catch (const sluice::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
