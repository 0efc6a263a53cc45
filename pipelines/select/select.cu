#include "select/select.hpp"

#include <cmath>
#include <limits>

#include <sluice/error.hpp>

#include "shared/instantiate.hpp"
#include "shared/no_gpu_code.hpp"
#include "shared/spans.hpp"
#include "shared/stored.hpp"

namespace sluice::pipelines {
namespace {

template <class T>
struct Above {
  SLUICE_FN bool operator()(T value) const {
    if constexpr (std::is_integral_v<T>) {
      // With its sign bit flipped, a signed number sorts as an unsigned one.
      return all || (value ^ sign) > (limit ^ sign);
    } else {
      return value > limit;
    }
  }

  T limit{};
  T sign{};
  /// The threshold lies below every value of the type.
  bool all = false;
};

template <class T>
Above<Stored<T>> greater_than(long double above) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    const auto limit =
        static_cast<T>(std::clamp<long double>(std::floor(above), Limits::min(), Limits::max()));
    return {static_cast<Stored<T>>(limit), sign_bit<T>, above < Limits::min()};
  } else {
    return {static_cast<T>(above)};
  }
}

#ifdef __CUDACC__
template <class T>
__global__ void select_kernel(Spans spans, const T* in, Above<T> keeps, const std::uint64_t* starts,
                              Records<T> out) {
  const unsigned span = this_span();
  if (span >= spans.count) return;
  if (span == 0 && this_lane() == 0) *out.total() = starts[spans.count];

  const std::uint64_t end = spans.end(span);
  const unsigned lanes_below = (1U << this_lane()) - 1;
  T* next = out.data() + starts[span];
  warp_visit(in, spans.begin(span), end, [&](std::uint64_t i, T value) {
    const bool kept = i < end && keeps(value);
    const unsigned keepers = __ballot_sync(all_lanes, kept);
    if (kept) next[__popc(keepers & lanes_below)] = value;
    next += __popc(keepers);
  });
}
#endif

template <class T>
Ragged<T> add_select(Pipeline& job, Channel<T> values, Above<T> keeps) {
  const std::uint64_t width = job.width(values);
  const auto kept = job.ragged<T>(
      {.most = width, .name = "kept", .total_only = true, .every = job.every(values)});
  const auto span_starts = job.scratch((Spans::most + 1) * sizeof(std::uint64_t));

#ifdef __CUDACC__
  const auto select = [keeps](Chunk& chunk, Rows<const T> in, std::span<std::byte> scratch,
                              Records<T> out) {
    const Spans spans(in.size());
    auto* const starts = reinterpret_cast<std::uint64_t*>(scratch.data());
    find_starts(spans, in.data(), keeps, starts, chunk.stream());
    select_kernel<<<spans.grid(), Spans::block_size, 0, chunk.stream()>>>(spans, in.data(), keeps,
                                                                          starts, out);
  };
#else
  const NoGpuCode select;
#endif

  const auto row = static_cast<double>(width);
  job.stage("select", reads(values), uses(span_starts), writes(kept), select)
      .on_cpu([keeps](Chunk&, Rows<const T> in, Records<T> out) {
        const T* const end = std::copy_if(in.begin(), in.end(), out.data(), keeps);
        *out.total() = static_cast<std::uint64_t>(end - out.data());
      })
      .cost({.operations = 20 * row, .bytes = 3 * sizeof(T) * row});
  return kept;
}

}  // namespace

std::vector<Launch> select_kernels() {
#ifdef __CUDACC__
  return {
      launch_of("count", span_totals_kernel<float, Above<float>, std::uint64_t>, Spans::block_size),
      launch_of("select", select_kernel<float>, Spans::block_size)};
#else
  return {};
#endif
}

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Ragged<T> select(Pipeline& job, Channel<T> values, long double above) {
  using namespace pipelines;
  if (std::isnan(above)) throw InputError("the threshold of select is NaN; give a number");
  return add_select(job, values.template as<Stored<T>>(), greater_than<T>(above)).template as<T>();
}

SLUICE_INSTANTIATE(select);

}  // namespace sluice::ops
