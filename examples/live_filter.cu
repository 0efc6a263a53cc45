// A moving average over a live signal of unknown length, which arrives in short batches. The halo
// carries the last samples from each batch to the next.

#include <algorithm>
#include <iostream>

#include <sluice/sluice.hpp>

constexpr int taps = 16;

// In place of a microphone: a ramp, whose average lags it by a known amount.
struct Microphone {
  std::uint64_t operator()(sluice::Chunk& chunk, sluice::Rows<float> out) const {
    const std::uint64_t count = std::min<std::uint64_t>(chunk.items(), 480);
    for (std::uint64_t i = 0; i < count; ++i) out[i] = static_cast<float>(chunk.first() + i);
    return count;
  }
};

int main() {
  sluice::Pipeline job;
  const auto samples = job.channel<float>();
  const auto smooth = job.channel<float>();
  job.source("microphone", writes(samples), Microphone{});
  job.for_each(
      "average", reads(samples, {.before = taps - 1}), writes(smooth),
      [] SLUICE_FN(sluice::Position at, sluice::Rows<const float> in, sluice::Rows<float> out) {
        float sum = 0;
        for (int back = 0; back < taps; ++back) sum += in[at.item - back];
        out[at.item] = sum / taps;
      });

  std::stop_source stop;
  std::uint64_t heard = 0, wrong = 0;
  job.sink("speaker", reads(smooth), [&](sluice::Chunk&, sluice::Rows<const float> in) {
    for (const float value : in) {
      if (heard >= taps && value != static_cast<float>(heard) - (taps - 1) / 2.F) ++wrong;
      ++heard;
    }
    if (heard >= 48'000) stop.request_stop();
  });

  try {
    sluice::Runtime().run(job, {.chunk = 4096}, {.stop = stop.get_token()});
  } catch (const sluice::Cancelled&) {
    std::cout << "stopped after " << heard << " samples, " << wrong << " of them wrong\n";
  }
  return heard == 48'000 && wrong == 0 ? 0 : 1;
}
