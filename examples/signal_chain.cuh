#pragma once

// A spectrum analyser: radio samples are filtered down to a tenth of their rate, cut into windows
// that overlap by half, and transformed, and the power of each 100 spectra is averaged.

#include <cufft.h>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <string>

#include <sluice/sluice.hpp>

struct IQ {
  std::int16_t i, q;
};

constexpr int keep = 10, bins = 1024, hop = bins / 2, averaged = 100;
constexpr float turn = 2 * std::numbers::pi_v<float>;

inline void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw sluice::DeviceError("cuFFT error " + std::to_string(status));
}

struct Fft {
  explicit Fft(sluice::CudaStream stream) {
    check(cufftPlan1d(&plan, bins, CUFFT_C2C, averaged));
    check(cufftSetStream(plan, stream));
  }
  Fft(const Fft&) = delete;
  ~Fft() { cufftDestroy(plan); }

  cufftHandle plan = 0;
};

inline sluice::Channel<float> mean_spectra(sluice::Pipeline& job, const sluice::Source& capture,
                                           std::span<const float> taps) {
  using sluice::Position, sluice::Rows;
  // [job]
  const auto iq = job.input<IQ>(capture, {.tail = sluice::Tail::drop});
  const auto slow = job.channel<float2>({.every = keep});
  const auto windows = job.channel<float2>({.width = bins, .every = keep * hop});
  const auto spectra = job.channel_like<float2>(windows);
  const auto means = job.channel<float>({.width = bins, .every = keep * hop * averaged});
  const auto cufft = job.resource("cuFFT", 0, [](const auto& setup) { return Fft(setup.stream); });

  job.for_each(
      "fir", reads(iq, {.before = taps.size() - 1, .edge = sluice::Edge::constant}),
      reads(job.resident(taps)), writes(slow),
      [] SLUICE_FN(Position at, Rows<const IQ> in, std::span<const float> h, Rows<float2> out) {
        float2 sum{};
        for (int j = 0; j < std::ssize(h); ++j) {
          const IQ x = in[keep * at.item - j];
          sum = {sum.x + h.data()[j] * x.i, sum.y + h.data()[j] * x.q};
        }
        out[at.item] = sum;
      });
  job.for_each("window", reads(slow, {.after = bins - hop}), writes(windows),
               [] SLUICE_FN(Position at, Rows<const float2> in, Rows<float2> out) {
                 const float2 x = in[hop * at.item + at.column];
                 const float hann =
                     0.5F - 0.5F * std::cos(turn * static_cast<float>(at.column) / bins);
                 out(at.item, at.column) = {hann * x.x, hann * x.y};
               });
  job.stage("fft", reads(windows), writes(spectra), uses(cufft),
            [](sluice::Chunk& chunk, auto in, auto out, Fft& fft) {
              for (std::uint64_t row = 0; row < chunk.items(); row += averaged)
                check(cufftExecC2C(fft.plan, const_cast<float2*>(&in(row, 0)), &out(row, 0),
                                   CUFFT_FORWARD));
            });
  job.for_each("mean", reads(spectra), writes(means),
               [] SLUICE_FN(Position at, Rows<const float2> in, Rows<float> out) {
                 float power = 0;
                 for (int i = 0; i < averaged; ++i) {
                   const float2 x = in(averaged * at.item + i, at.column);
                   power += x.x * x.x + x.y * x.y;
                 }
                 out(at.item, at.column) = power / averaged;
               });
  // [/job]
  return means;
}
