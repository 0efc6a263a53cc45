// example_signal_chain [FILE]: the strongest frequency in each mean spectrum of a file of int16 IQ
// samples, of any length. With no file it makes up a tone. The job is in signal_chain.cuh.

#include <algorithm>
#include <iostream>
#include <vector>

#include "signal_chain.cuh"

int main(int argc, char** argv) {
  if (sluice::Device::gpus() == 0) {
    std::cout << "skipped: this example needs a GPU\n";
    return 77;
  }
  constexpr std::size_t tone_bin = 64;
  std::vector<IQ> tone(argc > 1 ? 0 : 2'345'678);
  for (std::size_t i = 0; i < tone.size(); ++i) {
    const float angle = turn * static_cast<float>(i * tone_bin % (keep * bins)) / (keep * bins);
    tone[i] = {static_cast<std::int16_t>(1000 * std::cos(angle)),
               static_cast<std::int16_t>(1000 * std::sin(angle))};
  }

  const std::vector<float> taps(64, 1.0F / 64);
  std::vector<float> means;
  sluice::Pipeline job;
  job.output(
      mean_spectra(job, argc > 1 ? sluice::read_file(argv[1]) : sluice::read_memory(tone), taps),
      sluice::collect(means));
  std::cout << sluice::Runtime().run(job).items << " samples\n";

  bool right = means.size() == 4 * bins;
  for (auto row = means.begin(); row != means.end(); row += bins) {
    const auto strongest = std::max_element(row, row + bins) - row;
    std::cout << "strongest bin: " << strongest << '\n';
    right = right && strongest == tone_bin;
  }
  return right || argc > 1 ? 0 : 1;
}
