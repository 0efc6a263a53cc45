// The types and defaults of sluice::ops, and chains of them. Later changes may add to this file,
// and never edit it.

#include <doctest/doctest.h>

#include <sluice/ops.hpp>
#include <sluice/sluice.hpp>

TEST_CASE("released: the types of ops, and their default options") {
  using namespace sluice;
  static_assert(ops::Pixel<std::uint16_t> && !ops::Pixel<float>);
  static_assert(ops::Number<std::int8_t> && !ops::Number<bool>);
  static_assert(std::same_as<ops::Real<std::int16_t>, float> &&
                std::same_as<ops::Real<std::int32_t>, double>);
  static_assert(std::same_as<ops::Wide<std::uint8_t>, std::uint64_t> &&
                std::same_as<ops::Wide<float>, double> &&
                std::same_as<ops::Wide<float, float>, float>);
  CHECK((ops::ScaleOptions{}.by == 1 && ops::FirOptions{}.every == 1));
  CHECK((ops::BoxOptions{}.window == 5 && ops::MaxpoolOptions{}.samples_per_pixel == 1));
  CHECK((ops::CannyOptions{}.low == 50 && ops::CannyOptions{}.high == 150));
  CHECK((ops::HeatOptions{}.steps == 100 && ops::HeatOptions{}.rate == 0.1F));

  const std::vector<std::uint16_t> column{0, 0, 9};
  const std::vector<float> taps{2};
  std::vector<std::uint16_t> soft, largest;
  std::vector<float> even;
  Pipeline job;
  const auto in = job.input(column);
  job.output(ops::box(job, ops::scale(job, in)), collect(soft));
  job.output(ops::maxpool(job, in), collect(largest));
  job.output(ops::heat(job, ops::fir(job, in, taps)), collect(even));
  Runtime().run(job);
  CHECK(soft == std::vector<std::uint16_t>{1, 3, 5});
  CHECK(largest == std::vector<std::uint16_t>{9, 9, 9});
  CHECK(even.at(0) == doctest::Approx(6).epsilon(1e-3));
}

TEST_CASE("released: the library has each op for each of its types") {
  using namespace sluice;
  Runtime runtime;
  const std::vector<float> taps{1};
  const auto check = [&]<ops::Number T>(T) {
    const std::vector<T> values{1, 2};
    ops::Wide<ops::Wide<T, T>> total = 0;
    std::vector<T> above;
    std::vector<ops::Real<T>> soft;
    std::vector<ops::Real<T>> filtered;
    Pipeline job;
    const Channel<T> in = job.input(values);
    const Channel<T> swapped = ops::swap(job, ops::add(job, in, ops::scale(job, in, {.by = 2})));
    job.output(ops::sum(job, ops::scan(job, swapped)), total);
    job.output(ops::select(job, ops::maxpool(job, in), 1), collect(above));
    job.output(ops::silu(job, in), collect(soft));
    job.output(ops::fir(job, in, taps), collect(filtered));
    ops::Wide<T> plain = 0;
    job.output(ops::sum(job, in), plain);
    runtime.run(job);
    CHECK((total == 15 && plain == 3 && above.size() == 2 && filtered.at(1) == 2));
    CHECK(soft.at(0) == doctest::Approx(0.731059));
  };
  for (const Type type : {Type::u8, Type::i8, Type::u16, Type::i16, Type::u32, Type::i32, Type::u64,
                          Type::i64, Type::f32, Type::f64}) {
    with_type(type, check);
  }

  const std::vector<std::uint16_t> step{0, 0, 4095, 4095};
  std::vector<std::uint8_t> edges;
  Pipeline job;
  ops::CannyRest rest = ops::canny(job, job.input(step, {.width = 4}), 1, runtime, {.white = 4095});
  rest.second.output(rest.edges, collect(edges));
  runtime.run(job);
  runtime.run(rest.join);
  runtime.run(rest.second);
  CHECK(edges == std::vector<std::uint8_t>{0, 255, 0, 0});
}

TEST_CASE("released: links with two inputs, a second pass and a total") {
  using namespace sluice;
  const Array image{Type::u8, {2, 4}};
  const Array total{Type::u64, {}};
  const auto brighten = [](ChainBuilder& chain) {
    const auto by = static_cast<long double>(values_of<std::uint8_t>(chain.source(0))[0]);
    chain.output(ops::scale(chain.job(), chain.input<std::uint8_t>("image", 1), {.by = by}));
  };
  const auto outline = [](ChainBuilder& chain) {
    chain.schedule().depth = 1;
    ops::CannyRest rest =
        ops::canny(chain.job(), chain.input<std::uint8_t>("bright"), 2, chain.runtime());
    chain.begin_pass(std::move(rest.join), std::move(rest.second));
    chain.output(rest.edges);
  };
  const auto count = [](ChainBuilder& chain) {
    chain.output(ops::sum(chain.job(), chain.input<std::uint8_t>("edges")));
  };
  const Program whole = chain_programs(
      {{.inputs = {image, image}, .outputs = {image}, .link = {.add = brighten}},
       {.inputs = {image}, .outputs = {image}, .link = {.add = outline, .has_halo = true}},
       {.inputs = {image}, .outputs = {total}, .link = {.add = count}}});
  const std::vector<std::uint8_t> factors(8, 100);
  const std::vector<std::uint8_t> pixels{0, 0, 2, 2, 0, 0, 2, 2};
  std::vector<std::uint64_t> sum(1);
  Runtime runtime;
  Steps steps = whole.prepare(runtime, {},
                              {{read_memory(factors), read_memory(pixels)}, {write_memory(sum)}});
  run(steps);
  CHECK((sum[0] == 2 * 255 && steps.at(0).plan()->summary().schedule.depth == 1U));
}
