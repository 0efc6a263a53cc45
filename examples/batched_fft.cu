// The spectra of many signals, with cuFFT. A plan is for one batch size, so a granule keeps chunks
// to whole batches.

#include <cufft.h>

#include <cmath>
#include <iostream>
#include <vector>

#include <sluice/sluice.hpp>

constexpr int length = 1024, batch = 256, signals = 16 * batch;

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw sluice::DeviceError("cuFFT error " + std::to_string(status));
}

struct Fft {
  explicit Fft(const sluice::ResourceSetup& setup) {
    std::size_t bytes = 0;
    check(cufftCreate(&plan));
    check(cufftSetAutoAllocation(plan, 0));
    check(cufftMakePlan1d(plan, length, CUFFT_C2C, batch, &bytes));
    if (bytes > setup.workspace.size()) throw sluice::InputError("declare a larger workspace");
    check(cufftSetWorkArea(plan, setup.workspace.data()));
    check(cufftSetStream(plan, setup.stream));
  }
  Fft(const Fft&) = delete;
  ~Fft() { cufftDestroy(plan); }

  cufftHandle plan = 0;
};

int main() {
  if (sluice::Device::gpus() == 0) {
    std::cout << "skipped: this example needs a GPU\n";
    return 77;
  }
  // Signal i is an impulse of height i, whose spectrum is i everywhere.
  std::vector<cufftComplex> impulses(signals * length), result(impulses.size());
  for (std::size_t i = 0; i < signals; ++i) impulses[i * length].x = static_cast<float>(i);

  sluice::Pipeline job;
  const auto spectra = job.channel<cufftComplex>({.width = length});
  const auto cufft = job.resource("cuFFT", 8 * batch * length * sizeof(cufftComplex),
                                  [](const sluice::ResourceSetup& setup) { return Fft(setup); });
  job.stage("fft", reads(job.input(impulses, {.width = length})), writes(spectra), uses(cufft),
            [](sluice::Chunk& chunk, auto in, auto out, Fft& fft) {
              for (std::uint64_t row = 0; row < chunk.items(); row += batch) {
                check(cufftExecC2C(fft.plan, const_cast<cufftComplex*>(&in(row, 0)), &out(row, 0),
                                   CUFFT_FORWARD));
              }
            })
      .granule(batch);
  job.output(spectra, result);
  const sluice::Result run = sluice::Runtime().run(job);

  bool right = true;
  for (std::size_t i = 0; i < result.size(); ++i) {
    const std::size_t row = i / length;
    right = right && std::hypot(result[i].x - static_cast<float>(row), result[i].y) < 0.01F;
  }
  std::cout << run.items << " spectra in " << run.chunks
            << " chunks: " << (right ? "right" : "WRONG") << '\n';
  return right ? 0 : 1;
}
