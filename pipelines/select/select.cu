#include "select/select.hpp"

#include <charconv>
#include <cmath>
#include <limits>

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
void define(Pipeline& job, const Ports& ports, std::uint64_t width, Above<T> keeps) {
  const auto values = job.input<T>(ports.inputs[0], {.width = width, .name = "values"});
  const auto kept = job.ragged<T>({.most = width, .name = "kept", .total_only = true});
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
  job.output(kept, ports.outputs[0]);
}

/// A double cannot hold every 64-bit integer, so those are read as integers.
long double threshold(const command::Call& call) {
  const std::string& text = call.text("above");
  const auto reads_as = [&](auto& whole) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
    return error == std::errc() && end == text.data() + text.size();
  };
  if (std::int64_t whole = 0; reads_as(whole)) return static_cast<long double>(whole);
  if (std::uint64_t whole = 0; reads_as(whole)) return static_cast<long double>(whole);
  return call.number("above");
}

}  // namespace

Program select_program(const Array& array, long double above) {
  const auto define_for_type = [=](Pipeline& job, const Ports& ports, std::uint64_t width) {
    with_type(array.type,
              [&](auto zero) { define(job, ports, width, greater_than<decltype(zero)>(above)); });
  };
  return {.name = "select",
          .inputs = {array},
          .outputs = {{.type = array.type, .shape = {array.values()}, .ragged = true}},
          .prepare = value_by_value(array, define_for_type),
          .reference = [=](const Ports& ports) { select_reference(array.type, above, ports); }};
}

command::Entry select_entry() {
  command::Entry entry{
      .name = "select",
      .summary = "the values greater than a threshold, in order",
      .inputs = {"A"},
      .options = {{.name = "above", .value = "0", .help = "keep the values greater than this"}},
      .program = [](const command::Call& call, const std::vector<command::Input>& in) {
        return select_program(in[0].array, threshold(call));
      }};
#ifdef __CUDACC__
  entry.kernels = {
      launch_of("count", span_totals_kernel<float, Above<float>, std::uint64_t>, Spans::block_size),
      launch_of("select", select_kernel<float>, Spans::block_size)};
#endif
  return entry;
}

}  // namespace sluice::pipelines
