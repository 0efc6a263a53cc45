// Totals of types other than a plain number: that they reduce, and how they are compared.

#include <doctest/doctest.h>

#include <array>
#include <complex>
#include <cstring>

#ifdef __CUDACC__
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/std/complex>
#endif

#include <sluice/sluice.hpp>

#include "measure/verify.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace totals {

using namespace sluice;

struct Moments {
  float least;
  float powers[2];
  struct {
    float sum;
  } nested;
};

struct Spectrum {
  std::complex<double> bins[2];
};

struct Mixed {
  float sum;
  std::int32_t count;
};

/// It has padding after `sum`.
struct Mean {
  float sum;
  std::int64_t count;
};
inline auto sluice_members(const Mean& mean) { return std::tie(mean.sum, mean.count); }

struct Astray {
  float sum;
};
inline auto sluice_members(const Astray&) {
  static const float elsewhere = 0;
  return std::tie(elsewhere);
}

/// What `compare` says of a total that is `whole` in one chunk, and `chunked` in several.
template <class T>
std::string verdict(const T& whole, const T& chunked, std::optional<double> tolerance = {}) {
  static Runtime runtime = test::make_runtime();
  const std::vector<char> in(2);
  Pipeline job;
  const auto total = job.resident(1, whole);
  job.host_stage("total", reads(job.input(in)), updates(total),
                 [&](Chunk& chunk, Rows<const char>, std::span<T> out) {
                   if (chunk.index() != 0)
                     std::memcpy(static_cast<void*>(out.data()), &chunked, sizeof(T));
                 });
  T result = whole;
  job.output(total, result);
  const MeasureOptions options{.schedule = {.chunk = 1}, .repeat = 1, .tolerance = tolerance};
  return compare(runtime, job, options).rows.back().mismatch;
}

/// The same with no run, which is far quicker to compile.
template <class T>
std::string judged(const T& expected, const T& actual) {
  return detail::mismatch(detail::Agreement::of(detail::value_type<T>, true),
                          std::as_bytes(std::span(&expected, 1)),
                          std::as_bytes(std::span(&actual, 1)));
}

inline bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

template <std::size_t Words>
struct Counts {
  Counts() = default;
  SLUICE_FN explicit Counts(std::uint32_t value) { words[value % Words] = value; }

  std::uint32_t words[Words]{};
};

struct AddCounts {
  template <std::size_t Words>
  SLUICE_FN Counts<Words> operator()(Counts<Words> a, const Counts<Words>& b) const {
    for (std::size_t i = 0; i < Words; ++i) a.words[i] += b.words[i];
    return a;
  }
};

TEST_CASE("a complex total may round differently, on the scale of its larger part") {
  using Complex = std::complex<float>;
  CHECK(verdict(Complex(1000, 0), Complex(1000.5F, 0.5F)).empty());
  CHECK(verdict(Complex(1000, 0), Complex(1000, 2), 1e-2).empty());
  CHECK(verdict(Complex(1000, 0), Complex(1000, 2)) ==
        "in output 0, 1 of 1 values differ; the number at byte 4 of value 0 is 2, and the expected "
        "one is 0");
}

TEST_CASE("arrays and structs of floats are compared member by member, each on its own scale") {
  CHECK(judged(std::array{1.0, 2.0, 3.0}, {1, 2, 3 + 1e-10}).empty());
  CHECK(has(judged(std::array{1.0, 2.0, 3.0}, {1, 2, 3 + 1e-7}), "byte 16"));
  const Moments moments{1, {1e3F, 1e6F}, {5}};
  CHECK(judged(moments, {1.0001F, {1000.1F, 1.0001e6F}, {5.001F}}).empty());
  CHECK(has(judged(moments, {2, {1e3F, 1e6F}, {5}}), "byte 0 of value 0 is 2,"));
  const Spectrum spectrum{{{1, 0}, {0, 1}}};
  CHECK(judged(spectrum, {{{1, 1e-12}, {1e-12, 1}}}).empty());
  CHECK(has(judged(spectrum, {{{1, 0}, {1e-6, 1}}}), "byte 16"));
}

TEST_CASE("a struct of mixed types is compared as bytes, with a word, until it lists its members") {
  CHECK(judged(Mixed{1, 7}, {1, 7}).empty());
  CHECK(has(judged(Mixed{1, 7}, {1.0001F, 7}), "define sluice_members"));
  CHECK(has(judged(Mixed{1, 1 << 30}, {1, (1 << 30) + 1}), "byte 4"));

  Mean padded;
  std::memset(&padded, 0xab, sizeof padded);
  padded.sum = 1.0001F;
  padded.count = 100'000;
  CHECK(judged(Mean{1, 100'000}, padded).empty());
  CHECK(has(judged(Mean{1, 100'001}, padded), "byte 8 of value 0 is 100000,"));
  CHECK(judged(std::array<Mean, 2>{{{1, 2}, {1, 100'000}}}, {{{1, 2}, padded}}).empty());
  test::check_error([] { judged(Astray{}, {}); }, {"sluice_members", "not within"});
}

TEST_CASE("16-bit floats are read by their bits, and an unwritten one is no NaN") {
  const auto judge = [](detail::Encoding encoding, std::uint16_t expected, std::uint16_t actual) {
    return detail::mismatch({2, {{0, 1, Type::u16, encoding}}, true},
                            std::as_bytes(std::span(&expected, 1)),
                            std::as_bytes(std::span(&actual, 1)));
  };
  using detail::Encoding;
  CHECK(judge(Encoding::half, 0x3c00, 0x3c04).empty());
  CHECK(has(judge(Encoding::half, 0xbe00, 0x0200), "is 3.0518e-05, and the expected one is -1.5"));
  CHECK(judge(Encoding::half, 0x7e00, 0x7fff).empty());
  CHECK(has(judge(Encoding::half, 0x7c00, 0x7bff), "is 65504, and the expected one is inf"));
  CHECK(has(judge(Encoding::half, 0x7e00, 0x7e7e), "is left unwritten, and"));
  CHECK(has(judge(Encoding::half, 0xfefe, 0x7e00), "one is left unwritten"));
  CHECK(judge(Encoding::bfloat16, 0x3f80, 0x3f84).empty());
  CHECK(has(judge(Encoding::bfloat16, 0x3f80, 0x3fc0), "is 1.5, and the expected one is 1"));
}

#ifdef __CUDACC__
TEST_CASE("CUDA's floats and pairs are known") {
  CHECK(verdict(__float2half(1000), __float2half(1001)).empty());
  CHECK(has(verdict(__float2half(1000), __float2half(1100)), "value 0 is 1100,"));
  CHECK(judged(__float2bfloat16(256), __float2bfloat16(258)).empty());
  CHECK(has(judged(__float2bfloat16(256), __float2bfloat16(512)), "value 0 is 512,"));
  CHECK(judged(make_cuComplex(1000, 0), make_cuComplex(1000, 0.5F)).empty());
  CHECK(judged(make_float4(1, 2, 3, 4), make_float4(1, 2, 3, 4.001F)).empty());
  CHECK(judged(__floats2half2_rn(1000, 0), __floats2half2_rn(1001, 1)).empty());
  CHECK(judged(cuda::std::complex<double>(1, 0), {1, 1e-12}).empty());
  CHECK(has(judged(cuda::std::complex<double>(1, 0), {1, 1e-6}), "the number at byte 8"));
}
#endif

TEST_CASE("a total of 256 bytes reduces, and a larger one is refused with the limit") {
  std::vector<std::uint32_t> values(200'003);
  Counts<64> expected;
  for (std::uint32_t i = 0; i < values.size(); ++i) {
    values[i] = i * 2654435761U >> 7;
    expected.words[values[i] % 64] += values[i];
  }
  Runtime runtime = test::make_runtime();
  Pipeline job;
  Counts<64> total;
  const auto in = job.input(values);
  job.output(job.reduce("count", Counts<64>{}, AddCounts{}, in), total);
  for (const int chunk : {150'000, 30'001}) {
    total = {};
    runtime.run(job, {.chunk = chunk});
    CHECK(std::ranges::equal(total.words, expected.words));
  }

  Counts<128> larger;
  job.output(job.reduce("larger", Counts<128>{}, AddCounts{}, in), larger);
  test::check_error([&] { runtime.run(job); }, {"\"larger\"", "512 bytes", "the most is 256"});
}

}  // namespace totals
