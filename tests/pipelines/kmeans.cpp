#include "kmeans/kmeans.hpp"

#include "pipelines/example.hpp"
#include "support/link_bytes.hpp"

namespace sluice::test {
namespace {

/// The points of these tests have so few digits that all their sums are exact.
struct Clustering {
  Clustering(const Array& array, const pipelines::KmeansOptions& options, Bytes values)
      : program(pipelines::kmeans_program(array, options)),
        points(std::move(values)),
        expected(reference_of(program, {points}).front()) {}
  Clustering(const Array& array, const pipelines::KmeansOptions& options)
      : Clustering(array, options, random_bytes(array)) {}

  /// Returns the bytes that a second run uploads, which starts afresh.
  std::uint64_t check(const Schedule& schedule = {}, Runtime& runtime = shared_runtime()) const {
    INFO(to_string(program.inputs[0]), ", ", schedule);
    Bytes centres(expected.size());
    Steps steps =
        program.prepare(runtime, schedule, {{read_memory(points)}, {write_memory(centres)}});
    run(steps);
    CHECK((centres == expected));
    const std::uint64_t uploads = link_bytes(runtime, [&] { run(steps); }).up;
    CHECK((centres == expected));
    return uploads;
  }

  Program program;
  Bytes points;
  Bytes expected;
};

void check_centres(std::uint64_t dimensions, const std::vector<float>& points,
                   const pipelines::KmeansOptions& options, const std::vector<float>& centres) {
  const Clustering clustering({Type::f32, {points.size() / dimensions, dimensions}}, options,
                              pack(points));
  CHECK(unpack<float>(clustering.expected) == centres);
  clustering.check();
}

TEST_CASE("kmeans: worked examples") {
  check_centres(1, {0, 1, 10, 13}, {2, 0}, {0, 1});
  check_centres(1, {0, 1, 10, 13}, {2, 1}, {0, 8});
  check_centres(1, {0, 1, 10, 13}, {2, 2}, {0.5, 11.5});
  SUBCASE("a tie goes to the lower index") {
    check_centres(2, {0, 0, 4, 0, 2, 6}, {2, 1}, {1, 3, 4, 0});
  }
  SUBCASE("an empty cluster keeps its centre") { check_centres(1, {3, 3, 6}, {2, 1}, {4, 3}); }
  SUBCASE("sums are exact beyond a float") {
    check_centres(1, {0x1p24F, 1, 1, -0x1p24F}, {1, 1}, {0.5});
  }
  SUBCASE("a call that floats cannot make") {
    check_centres(2, {0, 0, 0, 1, 0x1p13F, 1}, {2, 1}, {0, 0, 0x1p12F, 1});
    check_centres(1, {0, 0x1p100F, 0x3p100F}, {2, 1}, {0, 0x1p101F});
  }
}

TEST_CASE("kmeans: any number of dimensions and clusters") {
  for (const std::uint64_t dimensions : {1U, 3U, 4U, 32U, 37U, 200U}) {
    for (const std::uint64_t clusters : {1U, 9U, 70U})
      Clustering({Type::f32, {301, dimensions}}, {clusters, 2}).check({.chunk = 130});
  }
  Clustering({Type::f32, {5, 2}}, {5, 3}).check();
}

TEST_CASE("kmeans: every schedule, on one device and on three") {
  const Clustering clustering({Type::f32, {200, 8}}, {4, 3});
  for (const int devices : {1, 3}) {
    Runtime runtime = make_runtime(4, devices);
    for (const Schedule& schedule : every_schedule(32)) clustering.check(schedule, runtime);
  }
}

TEST_CASE("kmeans: only the points that pass the budget are uploaded again") {
  constexpr std::uint64_t bytes = 1_MiB;
  constexpr std::uint64_t centres = 5 * 2 * 32 * sizeof(float);
  const Clustering clustering({Type::f32, {bytes / 128, 32}}, {2, 5});
  CHECK(clustering.check() == bytes + centres);
  Runtime runtime = make_runtime();
  const std::uint64_t uploads = clustering.check({.device_memory = bytes / 2}, runtime);
  CHECK(uploads >= bytes + 4 * bytes / 2);
  CHECK(uploads <= bytes + 4 * bytes * 55 / 100);
  CHECK(runtime.device().memory_use(Memory::device).peak_bytes <= bytes / 2);
}

}  // namespace
}  // namespace sluice::test
