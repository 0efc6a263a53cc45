// The library's own faces of the built-ins. Their values are checked through each one's program.

#include <sluice/io.hpp>
#include <sluice/ops.hpp>

#include "canny/canny.hpp"
#include "pipelines/example.hpp"

namespace sluice::test {
namespace {

TEST_CASE("ops: two filters in a row multiply their rates") {
  const std::vector<std::int16_t> signal{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};
  const std::vector<float> pair{1, 1};
  std::vector<float> out;
  double total = 0;
  Pipeline job;
  const auto slow = ops::fir(job, ops::fir(job, job.input(signal), pair, {2}), pair, {3});
  job.output(ops::scale(job, slow, {.by = 2}), collect(out));
  job.output(ops::sum(job, slow), total);
  shared_runtime().run(job, {.chunk = 1});
  CHECK(out == std::vector<float>{2, 44, 92});
  CHECK(total == 69);
}

TEST_CASE("ops: fir keeps the digits of doubles and of wide integers") {
  const std::vector<double> fine{1, 0x1p-40};
  const std::vector<std::int32_t> large{1 << 30, 1};
  const std::vector<float> pair{1, 1};
  std::vector<double> of_fine, of_large;
  Pipeline job;
  job.output(ops::fir(job, job.input(fine), pair), collect(of_fine));
  job.output(ops::fir(job, job.input(large), pair), collect(of_large));
  shared_runtime().run(job);
  CHECK(of_fine == std::vector{1.0, 1 + 0x1p-40});
  CHECK(of_large == std::vector{0x1p30, 0x1p30 + 1});
}

TEST_CASE("ops: canny's second pass takes further stages, from a file to a file") {
  const Array array{Type::u8, {70, 50, 3}};
  const Bytes pixels = read_all(pipelines::hills(array).source);
  const TempFolder folder;
  Pipeline write;
  write.output(write.input(pixels, {.width = array.width()}), io::create(folder / "in.png", array));
  shared_runtime().run(write);

  const io::ArrayFile photo = io::open(folder / "in.png");
  Pipeline job;
  auto [join, second, edges] =
      ops::canny(job, io::input<std::uint8_t>(job, photo), 70, shared_runtime(),
                 {.samples_per_pixel = photo.samples_per_pixel()});
  second.output(ops::scale(second, edges, {-1, 255}),
                io::create(folder / "out.png", {Type::u8, {70, 50}}));
  shared_runtime().run(job, {.chunk = 16});
  shared_runtime().run(join);
  shared_runtime().run(second);

  Bytes expected = Example(pipelines::canny_program(array), {pixels}).expected();
  for (std::byte& one : expected) one = ~one;
  CHECK((read_all(io::open(folder / "out.png").source) == expected));
  check_error([&] { io::input<std::uint16_t>(job, photo); },
              {"in.png", "uint8 (70, 50, 3)", "not uint16"});
}

TEST_CASE("ops: the plan of canny's second pass owns what it reads") {
  const std::vector<std::uint8_t> step{0, 0, 255, 255};
  Runtime& runtime = shared_runtime();
  const auto held = [&] { return runtime.device().memory_use(Memory::pageable).bytes; };
  const std::uint64_t before = held();
  std::vector<std::uint8_t> edges;
  std::optional<Plan> second;
  {
    Pipeline job;
    ops::CannyRest rest =
        ops::canny(job, job.input(step, {.width = 4}), 1, runtime, {.pin = false});
    runtime.run(job);
    runtime.run(rest.join);
    rest.second.output(rest.edges, collect(edges));
    second = runtime.prepare(rest.second);
  }
  REQUIRE(held() > before);
  second->run();
  CHECK(edges == std::vector<std::uint8_t>{0, 255, 0, 0});
  second.reset();
  CHECK(held() == before);
}

TEST_CASE("ops: options that do not fit the channel are refused") {
  const std::vector<std::uint8_t> bytes(40);
  const std::vector<float> floats(40);
  Pipeline job;
  const auto image = job.input(bytes, {.width = 10});
  check_error([&] { ops::box(job, image, {.samples_per_pixel = 3}); },
              {"box", "10 values", "samples_per_pixel of 3"});
  check_error([&] { ops::maxpool(job, image, {0}); }, {"maxpool", "samples_per_pixel of 0"});
  check_error([&] { ops::heat(job, job.input(floats, {.width = 10}), {.columns = 4}); },
              {"heat", "columns of 4"});
  check_error([&] { ops::fir(job, image, floats); }, {"fir", "width of 1"});
  check_error([&] { ops::fir(job, job.input(floats), {}); }, {"0 taps"});
  check_error([&] { ops::fir(job, job.input(floats), floats, {0}); }, {"every"});

  Pipeline other;
  ops::canny(other, other.input(bytes, {.width = 10}), 3, shared_runtime());
  check_error([&] { shared_runtime().run(other); }, {"room for 3 values", "4 items"});
}

}  // namespace
}  // namespace sluice::test
