// Three stages, of which only the middle one, a single addition, waits for the chunk before.

#include "scan/scan.hpp"

#include "shared/instantiate.hpp"
#include "shared/no_gpu_code.hpp"
#include "shared/spans.hpp"
#include "shared/stored.hpp"

namespace sluice::pipelines {
namespace {

/// Unsigned sums wrap, and have the same bits as signed ones.
template <class T>
using SumOf = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

struct Widen {
  template <class T>
  SLUICE_FN SumOf<T> operator()(T value) const {
    if constexpr (std::is_integral_v<T>) {
      return (value ^ sign) - sign;
    } else {
      return value;
    }
  }

  std::uint64_t sign = 0;
};

/// Notes what came before this chunk, and adds the chunk to it.
template <class Sum>
SLUICE_FN void hand_on(Sum chunk_total, Sum& carried, Sum& before) {
  before = carried;
  carried += chunk_total;
}

#ifdef __CUDACC__
template <class Sum>
__global__ void carry_kernel(const Sum* chunk_total, Sum* carried, Sum* before) {
  hand_on(*chunk_total, *carried, *before);
}

template <class T, class Sum>
__global__ void scan_kernel(Spans spans, const T* in, Widen widen, const Sum* starts,
                            const Sum* before, ops::Wide<T, T>* out) {
  const unsigned span = this_span();
  if (span >= spans.count) return;
  warp_prefix_sums(in, widen, out, spans.begin(span), spans.end(span), *before + starts[span]);
}
#endif

template <class T>
void add_scan(Pipeline& job, Channel<T> values, Channel<ops::Wide<T, T>> sums, Widen widen) {
  using Sum = SumOf<T>;
  using In = Rows<const T>;
  using Out = Rows<ops::Wide<T, T>>;
  using Sums = std::span<Sum>;
  const std::uint64_t width = job.width(values);
  // The middle stage has no channel, so its chunk counts the job's items.
  const auto spans_of = [width, every = job.every(values)](const Chunk& chunk) {
    return Spans(divide_up(chunk.items(), every) * width);
  };
  const auto span_starts = per_slot(job.resident<Sum>(Spans::most + 1));
  const auto chunk_start = per_slot(job.resident<Sum>(1));
  const auto carried = job.resident<Sum>(1);

#ifdef __CUDACC__
  const auto add_up = [widen](Chunk& chunk, In in, Sums starts) {
    find_starts(Spans(in.size()), in.data(), widen, starts.data(), chunk.stream());
  };
  const auto carry = [spans_of](Chunk& chunk, Sums starts, Sums so_far, Sums before) {
    const Sum* const total = starts.data() + spans_of(chunk).count;
    carry_kernel<<<1, 1, 0, chunk.stream()>>>(total, so_far.data(), before.data());
  };
  const auto scan = [widen](Chunk& chunk, In in, Sums starts, Sums before, Out out) {
    const Spans spans(in.size());
    scan_kernel<<<spans.grid(), Spans::block_size, 0, chunk.stream()>>>(
        spans, in.data(), widen, starts.data(), before.data(), out.data());
  };
#else
  const NoGpuCode add_up, carry, scan;
#endif

  job.stage("add up", reads(values), span_starts, add_up)
      .on_cpu([widen](Chunk&, In in, Sums starts) {
        find_starts_on_cpu(Spans(in.size()), in.data(), widen, starts.data());
      })
      .allow_cuda_graph()
      .cost({.operations = 6.0 * static_cast<double>(width)});
  job.stage("carry", span_starts, updates(carried, std::plus<Sum>{}), chunk_start, carry)
      .on_cpu([spans_of](Chunk& chunk, Sums starts, Sums so_far, Sums before) {
        hand_on(starts[spans_of(chunk).count], so_far[0], before[0]);
      })
      .allow_cuda_graph()
      .cost({});
  job.stage("scan", reads(values), span_starts, chunk_start, writes(sums), scan)
      .on_cpu([widen](Chunk&, In in, Sums starts, Sums before, Out out) {
        const Spans spans(in.size());
        for (unsigned span = 0; span < spans.count; ++span) {
          Sum sum = before[0] + starts[span];
          for (std::uint64_t i = spans.begin(span); i < spans.end(span); ++i)
            out[i] = static_cast<ops::Wide<T, T>>(sum += widen(in[i]));
        }
      })
      .allow_cuda_graph()
      .cost({.operations = 40.0 * static_cast<double>(width)});
}

}  // namespace

std::vector<Launch> scan_kernels() {
#ifdef __CUDACC__
  return {launch_of("add up", span_totals_kernel<float, Widen, double>, Spans::block_size),
          launch_of("scan", scan_kernel<float, double>, Spans::block_size)};
#else
  return {};
#endif
}

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Channel<Wide<T, T>> scan(Pipeline& job, Channel<T> values) {
  using namespace pipelines;
  const auto sums = job.channel_like<Wide<T, T>>(values, "sums");
  add_scan(job, values.template as<Stored<T>>(), sums.template as<Stored<Wide<T, T>>>(),
           Widen{sign_bit<T>});
  return sums;
}

SLUICE_INSTANTIATE(scan);

}  // namespace sluice::ops
