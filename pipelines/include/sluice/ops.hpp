#pragma once

// The built-in filters, for your own pipelines. Link `sluice::ops`.
//
// Each op adds its stages to `job` and returns its result, which has the width and the rate of its
// input unless said otherwise. The kernels are in the library, so a .cpp file gets them too. An op
// throws `InputError` for options that it cannot take.
//
// By default, a plan that is run again may capture `swap`, `scan`, `fir`, `box`, `maxpool` and
// `heat` from their streams for a CUDA Graph. If another thread may call `cudaDeviceSynchronize`
// during a plan's second run, set `Schedule::cuda_graph` to false.

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include <sluice/pipeline/runtime.hpp>

namespace sluice::ops {

template <class T>
concept Pixel = std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>;

/// One of the ten types of `Type`.
template <class T>
concept Number = Pixel<T> || std::same_as<T, std::uint32_t> || std::same_as<T, std::uint64_t> ||
                 std::same_as<T, std::int8_t> || std::same_as<T, std::int16_t> ||
                 std::same_as<T, std::int32_t> || std::same_as<T, std::int64_t> ||
                 std::same_as<T, float> || std::same_as<T, double>;

/// Floats keep their type. Integers become `float`, or `double` if they have more than 16 bits.
template <Number T>
using Real = std::conditional_t<std::is_same_v<T, float> || sizeof(T) <= 2, float, double>;

/// Integers get 64 bits and keep their signedness. Floats become `Float`.
template <Number T, class Float = double>
using Wide =
    std::conditional_t<std::is_floating_point_v<T>, Float,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

// On values, in C order, whatever the channel's width.

/// a + b. Integers saturate.
template <Number T>
Channel<T> add(Pipeline& job, Channel<T> a, Channel<T> b);

/// Each is a `double`, or a whole number of up to 64 bits. For 64-bit integers each must be 0, or
/// from 1e-20 to 1e37 in magnitude.
struct ScaleOptions {
  long double by = 1;
  long double plus = 0;
};

/// by x + plus. It is computed in `double`, with the product rounded before the sum; for 64-bit
/// integers it is exact. Integers round to the nearest, ties to even, and saturate.
template <Number T>
Channel<T> scale(Pipeline& job, Channel<T> x, const ScaleOptions& options = {});

/// x / (1 + e^-x).
template <Number T>
Channel<Real<T>> silu(Pipeline& job, Channel<T> x);

/// Exchanges values 0 and 1, 2 and 3 and so on. An odd last one stays.
template <Number T>
Channel<T> swap(Pipeline& job, Channel<T> values);

/// Inclusive prefix sums. Integers wrap, and floats add up in `double`. It carries state, so no
/// later stage of the job may read the result with a halo.
template <Number T>
Channel<Wide<T, T>> scan(Pipeline& job, Channel<T> values);

/// The total, as one value. Integers wrap.
template <Number T>
Resident<Wide<T>> sum(Pipeline& job, Channel<T> values);

/// The values greater than `above`, in order, and `total_only`. Integers are compared with `above`
/// exactly. For floats it is first rounded to their type, as in NumPy.
template <Number T>
Ragged<T> select(Pipeline& job, Channel<T> values, long double above);

// On signals, whose items are single samples.

struct FirOptions {
  /// Only the first of each so many results is computed.
  Count every = 1;
};

/// y[k] = the sum of taps[j] x[k every - j], with zeros before the start, computed in `Real<T>`.
/// There are 1 to 65,536 taps, which it copies. The result's rate is `every` times the signal's,
/// with `Tail::pad`, so N samples give N / every results, rounded up; or down, if the job drops its
/// tail.
template <Number T>
Channel<Real<T>> fir(Pipeline& job, Channel<T> signal, std::span<const float> taps,
                     const FirOptions& options = {});

// On images, whose items are rows. Give `samples_per_pixel` for one that is not grey: 3 for RGB.

/// The defaults are NPP's box filter; `reflect` with `nearest` is OpenCV's.
struct BoxOptions {
  /// Odd, and at most 4,095.
  Count window = 5;
  /// `clamp` or `reflect`.
  Edge border = Edge::clamp;
  /// Whether the mean is rounded to the nearest value, or down.
  bool nearest = false;
  Count samples_per_pixel = 1;
};

/// The mean of the square window around each pixel.
template <Pixel T>
Channel<T> box(Pipeline& job, Channel<T> image, const BoxOptions& options = {});

struct MaxpoolOptions {
  Count samples_per_pixel = 1;
};

/// The largest value of the 4×4 window that starts at each pixel, cut at the edges. A NaN counts as
/// the largest.
template <Number T>
Channel<T> maxpool(Pipeline& job, Channel<T> image, const MaxpoolOptions& options = {});

struct CannyOptions {
  /// Thresholds on |dx| + |dy|. As in OpenCV they are put in order, then rounded down.
  double low = 50;
  double high = 150;
  /// The sample that counts as 255; not 0. Unset: a sample counts as its highest byte.
  std::optional<std::uint16_t> white{};
  /// 1 to 4.
  Count samples_per_pixel = 1;
  /// Whether what lies between the passes is pinned, where that is at most 128 MiB.
  bool pin = true;
};

/// What is left of `canny` once the job has run. Run `join`, and then `second`.
struct CannyRest {
  /// Follows edges from chunk to chunk.
  TaskGraph join;
  /// Has no output yet, and takes further stages as any pipeline does.
  Pipeline second;
  /// Of `second`: one value a pixel, 255 on an edge and else 0.
  Channel<std::uint8_t> edges;
};

/// OpenCV's Canny with an aperture of 3, of an image that has `rows` rows. An edge may lead
/// anywhere, so it takes two passes. A chunk must have fewer than 2^32 pixels.
template <Pixel T>
CannyRest canny(Pipeline& job, Channel<T> image, Count rows, const Runtime& runtime,
                const CannyOptions& options = {});

struct HeatOptions {
  Count steps = 100;
  float rate = 0.1F;
  /// For 3 axes, where an item is a plane: the cells in one of its rows. Unset, an item is a row.
  std::optional<Count> columns{};
};

/// Diffusion. In each step a cell gains `rate` times what its 4 or 6 neighbours have more than it,
/// and a missing neighbour is the cell itself.
Channel<float> heat(Pipeline& job, Channel<float> cells, const HeatOptions& options = {});

}  // namespace sluice::ops
