#include "fir/fir.hpp"

#include <string>

#include <sluice/error.hpp>

#include "fir/kernel.hpp"
#include "shared/instantiate.hpp"

namespace sluice::pipelines {
namespace {

template <class T, class Out>
using LongTile = FirTile<T, Out, 7>;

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

template <class Out, class T>
Channel<Out> add_fir(Pipeline& job, Channel<T> signal, std::span<const float> taps,
                     const ops::FirOptions& options) {
  check_fir(job.width(signal), taps.size(), options.every);
  const auto filtered =
      job.channel<Out>({.name = "filtered",
                        .every = checked_product(job.every(signal), options.every, "fir's rate"),
                        .tail = Tail::pad});
  const auto every = static_cast<std::int64_t>(options.every);
  const auto filter = [every](Chunk& chunk, Rows<const T> in, std::span<const float> table,
                              Rows<Out> out) {
    if (out.items() >= least_long_tiles * LongTile<T, Out>::results) {
      run_blocks(chunk.stream(), LongTile<T, Out>{in, table, out, every});
    } else {
      run_blocks(chunk.stream(), FirTile<T, Out, 1>{in, table, out, every});
    }
  };
  const auto samples = static_cast<double>(std::min<std::uint64_t>(options.every, taps.size()));
  job.stage("fir", reads(signal, {.before = taps.size() - 1, .edge = Edge::constant}),
            reads(job.resident(taps)), writes(filtered), filter)
      .on_cpu(filter)
      .allow_cuda_graph()
      .cost({.operations = 2.0 * static_cast<double>(taps.size()) + 30 * samples,
             .bytes = samples * sizeof(T) + sizeof(Out)});
  return filtered;
}

}  // namespace

template <ops::Number T>
Channel<float> fir_as_float(Pipeline& job, Channel<T> signal, std::span<const float> taps,
                            const ops::FirOptions& options) {
  return add_fir<float>(job, signal, taps, options);
}

SLUICE_INSTANTIATE(fir_as_float);

std::vector<Launch> fir_kernels() { return {block_launch<LongTile<float, float>>("fir")}; }

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Channel<Real<T>> fir(Pipeline& job, Channel<T> signal, std::span<const float> taps,
                     const FirOptions& options) {
  return pipelines::add_fir<Real<T>>(job, signal, taps, options);
}

SLUICE_INSTANTIATE(fir);

}  // namespace sluice::ops
