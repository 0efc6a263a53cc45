#include "fir/fir.hpp"

#include <string>

#include <sluice/error.hpp>

#include "fir/kernel.hpp"
#include "shared/instantiate.hpp"

namespace sluice::pipelines {
namespace {

template <class T>
using LongTile = FirTile<T, 7>;

/// Fewer long tiles would leave most of a GPU idle.
constexpr std::uint64_t least_long_tiles = 32;

void check_fir(std::uint64_t width, std::uint64_t taps, std::uint64_t every) {
  if (width != 1) {
    throw InputError("fir takes one sample for each item, but the signal has " +
                     std::to_string(width) + "; give it a width of 1");
  }
  if (taps == 0 || taps > most_fir_taps) {
    throw InputError("fir has " + std::to_string(taps) + " taps; give it 1 to " +
                     std::to_string(most_fir_taps));
  }
  if (every == 0) throw InputError("fir cannot keep every 0th result; make every at least 1");
}

}  // namespace

std::vector<Launch> fir_kernels() { return {block_launch<LongTile<float>>("fir")}; }

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Channel<float> fir(Pipeline& job, Channel<T> signal, std::span<const float> taps,
                   const FirOptions& options) {
  using namespace pipelines;
  check_fir(job.width(signal), taps.size(), options.every);
  const auto filtered =
      job.channel<float>({.name = "filtered",
                          .every = checked_product(job.every(signal), options.every, "fir's rate"),
                          .tail = Tail::pad});
  const auto every = static_cast<std::int64_t>(options.every);
  const auto filter = [every](Chunk& chunk, Rows<const T> in, std::span<const float> table,
                              Rows<float> out) {
    if (out.items() >= least_long_tiles * LongTile<T>::results) {
      run_blocks(chunk.stream(), LongTile<T>{in, table, out, every});
    } else {
      run_blocks(chunk.stream(), FirTile<T, 1>{in, table, out, every});
    }
  };
  const auto samples = static_cast<double>(std::min<std::uint64_t>(options.every, taps.size()));
  job.stage("fir", reads(signal, {.before = taps.size() - 1, .edge = Edge::constant}),
            reads(job.resident(taps)), writes(filtered), filter)
      .on_cpu(filter)
      .allow_cuda_graph()
      .cost({.operations = 2.0 * static_cast<double>(taps.size()) + 30 * samples,
             .bytes = samples * sizeof(T) + sizeof(float)});
  return filtered;
}

SLUICE_INSTANTIATE(fir);

}  // namespace sluice::ops
