#include "measure/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>

#include <sluice/graph/parallel.hpp>

namespace sluice::detail {
namespace {

using ByteView = std::span<const std::byte>;

template <class T>
T load(ByteView bytes, std::uint64_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

template <class T>
double largest_finite(ByteView values) {
  std::mutex mutex;
  double largest = 0;
  parallel_ranges(values.size(), range_bytes, [&](std::uint64_t offset, std::uint64_t end) {
    double here = 0;
    for (std::uint64_t at = offset; at < end; at += sizeof(T)) {
      const double magnitude = std::abs(static_cast<double>(load<T>(values, at)));
      if (std::isfinite(magnitude)) here = std::max(here, magnitude);
    }
    const std::lock_guard lock(mutex);
    largest = std::max(largest, here);
  });
  return largest;
}

template <class T>
bool agree(T expected, T actual, double slack) {
  if constexpr (std::is_floating_point_v<T>) {
    // A GPU and a CPU give a NaN different bits.
    if (std::isnan(expected)) return std::isnan(actual);
    if (slack == 0) return expected == actual && std::signbit(expected) == std::signbit(actual);
    if (std::abs(static_cast<double>(expected) - static_cast<double>(actual)) <= slack) return true;
  }
  return expected == actual;
}

template <class T>
std::string mismatch_of(ByteView expected, ByteView actual, double tolerance) {
  const bool rounds = std::is_floating_point_v<T> && tolerance > 0;
  // Never 0 where rounding is allowed, so that -0 then equals 0.
  const double slack = rounds ? std::max(tolerance * largest_finite<T>(expected), 0x1p-1074) : 0;
  std::mutex mutex;
  std::uint64_t first = expected.size();
  std::uint64_t wrong = 0;
  parallel_ranges(expected.size(), range_bytes, [&](std::uint64_t offset, std::uint64_t end) {
    if (std::memcmp(expected.data() + offset, actual.data() + offset, end - offset) == 0) return;
    std::uint64_t first_here = expected.size();
    std::uint64_t wrong_here = 0;
    for (std::uint64_t at = offset; at < end; at += sizeof(T)) {
      if (!agree(load<T>(expected, at), load<T>(actual, at), slack) && wrong_here++ == 0)
        first_here = at;
    }
    const std::lock_guard lock(mutex);
    first = std::min(first, first_here);
    wrong += wrong_here;
  });
  if (wrong == 0) return {};

  const auto describe = [&](ByteView values, std::byte poison) {
    const bool unwritten =
        sizeof(T) > 1 && std::ranges::count(values.subspan(first, sizeof(T)), poison) == sizeof(T);
    return unwritten ? "left unwritten" : fmt::format("{}", +load<T>(values, first));
  };
  return fmt::format("{} of {} values differ; value {} is {}, and the expected one is {}", wrong,
                     expected.size() / sizeof(T), first / sizeof(T),
                     describe(actual, actual_poison), describe(expected, expected_poison));
}

}  // namespace

void fill(std::span<std::byte> bytes, std::byte value) {
  parallel_ranges(bytes.size(), range_bytes, [&](std::uint64_t offset, std::uint64_t end) {
    std::memset(bytes.data() + offset, std::to_integer<int>(value), end - offset);
  });
}

std::string mismatch(Type type, ByteView expected, ByteView actual, double tolerance) {
  if (expected.size() != actual.size()) {
    return fmt::format("it has {} values, and {} are expected", actual.size() / size_of(type),
                       expected.size() / size_of(type));
  }
  return with_type(type, [&]<class T>(T) { return mismatch_of<T>(expected, actual, tolerance); });
}

}  // namespace sluice::detail
