#include <cstring>
#include <limits>
#include <random>

#include <sluice/graph/files.hpp>

#include "core/pipeline/common.hpp"
#include "graph/transfer/packing/packing.hpp"
#include "support/link_bytes.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// Each item is the one before it, or the first.
template <class T>
struct Delay {
  SLUICE_FN void operator()(Position at, Rows<const T> in, Rows<T> out) const {
    out.data()[at.item * static_cast<std::int64_t>(out.width()) + at.column] =
        in.data()[(at.item - 1) * static_cast<std::int64_t>(in.width()) + at.column];
  }
};

/// Stretches that are constant, narrow, random, or of the type's extremes.
template <class T>
std::vector<T> stretches(std::size_t size, std::mt19937_64& random) {
  constexpr T ends[] = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max(), 0,
                        static_cast<T>(-1)};
  std::vector<T> values;
  while (values.size() < size) {
    const std::uint64_t kind = random() % 4;
    const std::uint64_t base =
        random() % 2 == 0 ? random() : static_cast<std::uint64_t>(ends[random() % 4]);
    const std::uint64_t mask = kind == 0 ? 0 : ~std::uint64_t{0} >> random() % 64;
    for (std::uint64_t left = 1 + random() % 1500; left != 0; --left)
      values.push_back(kind == 3 ? ends[random() % 4]
                                 : static_cast<T>(base + (random() & mask) - mask / 2));
  }
  values.resize(size);
  return values;
}

/// What a sum of the values uploads, once its result has been checked.
std::uint64_t uploaded(Runtime& runtime, std::span<const int> values, const Schedule& schedule) {
  std::int64_t total = 0;
  Pipeline job;
  job.output(job.reduce("sum", std::int64_t{0}, std::plus<std::int64_t>{}, job.input(values)),
             total);
  const std::uint64_t bytes = link_bytes(runtime, [&] { runtime.run(job, schedule); }).up;
  CHECK(total == std::accumulate(values.begin(), values.end(), std::int64_t{0}));
  return bytes;
}

}  // namespace

TEST_CASE_TEMPLATE("packed inputs of any length and kind equal a plain loop", T, std::int8_t,
                   std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                   std::int64_t, std::uint64_t) {
  const TempFolder folder;
  for (std::uint64_t seed = 0; seed < 32; ++seed) {
    std::mt19937_64 random(seed);
    Runtime runtime = make_runtime(seed, seed % 5 == 4 ? 2 : 1);
    const std::uint64_t width = 1 + random() % 2 * 2;
    const std::uint64_t pitch = seed % 4 == 1 ? width + 1 : width;
    const std::uint64_t items = 1 + random() % (seed < 8 ? 300 : 40'000);
    const std::vector<T> in = stretches<T>(items * pitch, random);
    write_text(folder / "in", as_text(in));
    Schedule schedule{.chunk = 1 + items / (1 + random() % 7), .pack = true};
    // Then a chunk takes several pieces of the ring.
    if (random() % 2 == 0) schedule.pinned_memory = 128_KiB;
    INFO("seed ", seed, ", ", items, " items, ", schedule);

    Pipeline job;
    const auto input =
        seed % 4 == 2 ? job.input<T>(read_file(folder / "in"), {.width = width})
        : seed % 4 == 3
            ? job.input(runtime.keep(in, {.device_memory = bytes_of(in) / 2}), {.width = width})
            : job.input(in, {.width = width, .pitch = pitch});
    const auto delayed = job.channel<T>({.width = width});
    job.for_each("delay", reads(input, {.before = 1}), writes(delayed), Delay<T>{});
    std::vector<T> out(items * width);
    job.output(delayed, out);
    CHECK(was_packed(run_checked(runtime, runtime.prepare(job, schedule))));

    std::vector<T> expected(out.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
      expected[i] = in[(std::max<std::size_t>(i / width, 1) - 1) * pitch + i % width];
    CHECK((out == expected));
  }
}

TEST_CASE("packing sends a block's bits and a little more, and never pinned memory") {
  Runtime runtime = make_runtime(1);
  Ints values(1_MiB / sizeof(int));
  // A header of 256 bytes goes with each 32 KiB.
  constexpr std::uint64_t headers = 1_MiB / 128;
  const Schedule packed{.chunk = 32_KiB, .pack = true};
  CHECK(uploaded(runtime, values, packed) == headers);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(i * 37 % 256) - 128;
  CHECK(uploaded(runtime, values, packed) == 256_KiB + headers);
  CHECK(uploaded(runtime, values, {.chunk = 32_KiB, .pack = false}) == 1_MiB);
  // The ring's pieces are too small.
  CHECK(uploaded(runtime, values,
                 {.chunk = 32_KiB, .depth = 1, .pinned_memory = 8_KiB, .pack = true}) == 1_MiB);
  const ScopedPin pin(runtime.device(), values);
  CHECK(uploaded(runtime, values, packed) == 1_MiB);
}

TEST_CASE(
    "a run packs by itself only large inputs that shrink, and with workers to outrun the link") {
  const auto open = [](int threads) {
    return Runtime({.backend = backend(), .threads = threads, .profile = Profile::named("h200")});
  };
  Runtime many = open(12);
  Ints values(16_MiB / sizeof(int), 7);
  if (!detail::packing::pays(std::as_bytes(std::span(values)), 4)) {
    // A processor with no wide vectors never packs by itself.
    CHECK(uploaded(many, values, {}) == 16_MiB);
    return;
  }
  CHECK(uploaded(many, values, {}) < 1_MiB);
  CHECK(uploaded(many, values, {.layout = Layout::sync}) == 16_MiB);
  // That is how a summary describes an automatic plan of one chunk.
  CHECK(uploaded(many, values, {.layout = Layout::sync, .staging = true}) < 1_MiB);
  CHECK(uploaded(many, std::span(values).first(4_MiB / sizeof(int)), {}) == 4_MiB);
  Runtime two = open(2);
  CHECK(uploaded(two, values, {}) == 16_MiB);

  // A header and padding that would pack must not decide for all the rest.
  std::mt19937 random(1);
  std::generate(values.begin() + 100'000, values.end() - 100'000,
                [&] { return static_cast<int>(random()); });
  CHECK(uploaded(many, values, {}) == 16_MiB);
}
