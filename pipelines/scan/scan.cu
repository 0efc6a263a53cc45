// Three stages, of which only the middle one, a single addition, waits for the chunk before.

#include "scan/scan.hpp"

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
                            const Sum* before, ScanResult<T>* out) {
  const unsigned span = this_span();
  if (span >= spans.count) return;
  warp_prefix_sums(in, widen, out, spans.begin(span), spans.end(span), *before + starts[span]);
}
#endif

template <class T>
void define(Pipeline& job, const Ports& ports, std::uint64_t width, Widen widen) {
  using Sum = SumOf<T>;
  using In = Rows<const T>;
  using Out = Rows<ScanResult<T>>;
  using Sums = std::span<Sum>;
  const auto values = job.input<T>(ports.inputs[0], {.width = width, .name = "values"});
  const auto sums = job.channel<ScanResult<T>>({.width = width, .name = "sums"});
  const auto span_starts = per_slot(job.resident<Sum>(Spans::most + 1));
  const auto chunk_start = per_slot(job.resident<Sum>(1));
  const auto carried = job.resident<Sum>(1);

#ifdef __CUDACC__
  const auto add_up = [widen](Chunk& chunk, In in, Sums starts) {
    find_starts(Spans(in.size()), in.data(), widen, starts.data(), chunk.stream());
  };
  const auto carry = [width](Chunk& chunk, Sums starts, Sums so_far, Sums before) {
    const Sum* const total = starts.data() + Spans(chunk.items() * width).count;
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
      .on_cpu([width](Chunk& chunk, Sums starts, Sums so_far, Sums before) {
        hand_on(starts[Spans(chunk.items() * width).count], so_far[0], before[0]);
      })
      .allow_cuda_graph()
      .cost({});
  job.stage("scan", reads(values), span_starts, chunk_start, writes(sums), scan)
      .on_cpu([widen](Chunk&, In in, Sums starts, Sums before, Out out) {
        const Spans spans(in.size());
        for (unsigned span = 0; span < spans.count; ++span) {
          Sum sum = before[0] + starts[span];
          for (std::uint64_t i = spans.begin(span); i < spans.end(span); ++i)
            out[i] = static_cast<ScanResult<T>>(sum += widen(in[i]));
        }
      })
      .allow_cuda_graph()
      .cost({.operations = 40.0 * static_cast<double>(width)});
  job.output(sums, ports.outputs[0]);
}

}  // namespace

Program scan_program(const Array& array) {
  const Type result =
      with_type(array.type, [](auto zero) { return type_of<ScanResult<decltype(zero)>>(); });
  const auto define_for_type = [type = array.type](Pipeline& job, const Ports& ports,
                                                   std::uint64_t width) {
    with_type(type, [&](auto zero) {
      using T = decltype(zero);
      define<Stored<T>>(job, ports, width, Widen{sign_bit<T>});
    });
  };
  return {.name = "scan",
          .inputs = {array},
          .outputs = {{result, array.shape}},
          .prepare = value_by_value(array, define_for_type),
          .reference = [type = array.type](const Ports& ports) { scan_reference(type, ports); },
          // Nearly equal doubles can round to neighbouring floats.
          .tolerance = result == Type::f32   ? 2e-7
                       : result == Type::f64 ? 1e-9
                                             : 0};
}

command::Entry scan_entry() {
  command::Entry entry{.name = "scan",
                       .summary = "inclusive prefix sums, carried across chunks",
                       .inputs = {"A"},
                       .program = [](const command::Call&, const std::vector<command::Input>& in) {
                         return scan_program(in[0].array);
                       }};
#ifdef __CUDACC__
  entry.kernels = {launch_of("add up", span_totals_kernel<float, Widen, double>, Spans::block_size),
                   launch_of("scan", scan_kernel<float, double>, Spans::block_size)};
#endif
  return entry;
}

}  // namespace sluice::pipelines
