#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include <sluice/measure/timing.hpp>

#include "measure/verify.hpp"
#include "support/checks.hpp"

using namespace sluice;

namespace {

template <class T>
std::string difference(const std::vector<T>& expected, const std::vector<T>& actual,
                       double tolerance = 0) {
  return detail::mismatch(detail::Agreement::of_numbers(type_of<T>(), tolerance),
                          std::as_bytes(std::span(expected)), std::as_bytes(std::span(actual)));
}

/// The interval for the ratios 1 to n.
std::optional<Ratio::Bounds> interval_of(std::size_t n) {
  std::vector<double> over(n);
  std::iota(over.rbegin(), over.rend(), 1);
  return ratio_of_pairs(over, std::vector<double>(n, 1)).interval;
}

}  // namespace

TEST_CASE("a timing has the median and the extremes") {
  const Timing even = summarize({4, 1, 9, 2});
  CHECK(even.median_ms == 3);
  CHECK(even.min_ms == 1);
  CHECK(even.max_ms == 9);
  CHECK(even.samples_ms.front() == 4);
  CHECK(summarize({5, 1, 2}).median_ms == 2);
  test::check_error([] { summarize({}); }, {"no times"});
}

TEST_CASE("a ratio is taken pair by pair, so drift cancels") {
  CHECK(ratio_of_pairs(std::vector{2., 20., 200.}, std::vector{1., 10., 400.}).median == 2);
  test::check_error([] { ratio_of_pairs(std::vector{1.}, {}); }, {"do not pair"});
}

TEST_CASE("the interval has the ranks of the sign test") {
  CHECK_FALSE(interval_of(5));
  for (const auto& [n, low] : {std::pair(6, 1), {10, 2}, {30, 10}, {100, 40}, {2000, 956}}) {
    const auto bounds = interval_of(static_cast<std::size_t>(n)).value();
    CHECK(bounds.low == low);
    CHECK(bounds.high == n + 1 - low);
  }
}

TEST_CASE("contenders take turns in changing orders, and keep their own samples") {
  std::string calls;
  std::vector<std::function<double()>> contenders;
  for (const char name : {'a', 'b', 'c'})
    contenders.emplace_back([&calls, name] { return (calls += name).back(); });
  const auto times = interleave(contenders, 20);
  CHECK(times[1].samples_ms == std::vector<double>(20, 'b'));
  std::set<std::string> orders;
  for (std::size_t at = 0; at < calls.size(); at += 3) orders.insert(calls.substr(at, 3));
  CHECK(orders.size() > 3);
  for (const auto& order : orders) CHECK(std::ranges::is_permutation(order, std::string("abc")));
}

TEST_CASE("NaN matches only NaN, and an infinity widens no tolerance") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float inf = std::numeric_limits<float>::infinity();
  for (const double tolerance : {0.0, 0.1}) {
    CHECK(difference<float>({1, nan, inf, 0}, {1, -nan, inf, 0}, tolerance).empty());
    CHECK_FALSE(difference<float>({1, 2}, {1, nan}, tolerance).empty());
    CHECK_FALSE(difference<float>({1, nan}, {1, 2}, tolerance).empty());
    CHECK_FALSE(difference<float>({inf, 1}, {inf, 2}, tolerance).empty());
    CHECK_FALSE(difference<float>({inf}, {-inf}, tolerance).empty());
  }
}

TEST_CASE("a tolerance is a share of the largest value, and is for floats alone") {
  CHECK(difference<double>({100, 0}, {100, 0.9}, 0.01).empty());
  CHECK_FALSE(difference<double>({100, 0}, {100, 1.1}, 0.01).empty());
  CHECK_FALSE(difference<double>({0.0}, {-0.0}).empty());
  CHECK(difference<double>({0.0}, {-0.0}, 1e-9).empty());
  CHECK_FALSE(difference<int>({1000}, {1001}, 0.5).empty());
}

TEST_CASE("the first of all differences is named, across pieces") {
  const std::vector<int> expected(3'000'000, 7);
  std::vector<int> actual = expected;
  actual[2'999'999] = actual[1'100'000] = 8;
  CHECK(difference(expected, actual) ==
        "2 of 3000000 values differ; value 1100000 is 8, and the expected one is 7");
  CHECK(difference<int>({1, 2}, {1}) == "it has 1 values, and 2 are expected");
}
