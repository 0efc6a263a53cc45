// Rates, chains, and the components io and ops. Later changes may add to this file, and never edit
// it.

#include <sluice/command/command.hpp>
#include <sluice/io.hpp>
#include <sluice/ops.hpp>
#include <sluice/sluice.hpp>

#include "support/checks.hpp"

TEST_CASE("released: ops on a signal whose rate changes") {
  namespace ops = sluice::ops;
  const std::vector<std::int16_t> samples{1, 2, 3, 4, 5, 6, 7};
  const std::vector<float> taps{1, 1};
  std::vector<float> above;
  double total = 0;
  sluice::Pipeline job;
  const auto signal = job.input(samples, {.every = 1, .tail = sluice::Tail::drop});
  const sluice::Channel<float> slow = ops::fir(job, signal, taps, {.every = 2});
  CHECK(job.every(slow) == 2);
  CHECK(job.width(slow) == 1);
  const auto sums = ops::scan(job, ops::swap(job, ops::add(job, slow, slow)));
  job.output(ops::select(job, ops::scale(job, sums, {.by = 2, .plus = 1}), 22),
             sluice::collect(above));
  job.output(
      ops::sum(job, ops::silu(job, ops::heat(job, slow, {.steps = 0, .rate = 0.1F, .columns = 1}))),
      total);
  CHECK(sluice::Runtime().run(job).items == 6);
  CHECK(above == std::vector<float>{25, 61});
  CHECK(total == doctest::Approx(14.6965).epsilon(1e-4));
}

TEST_CASE("released: ops on a picture, from a file to a file") {
  namespace io = sluice::io;
  namespace ops = sluice::ops;
  const sluice::test::TempFolder folder;
  sluice::test::write_text(folder / "in.pgm", "P2 3 1 255 0 10 40\n");
  const io::ArrayFile photo = io::open(folder / "in.pgm");
  sluice::Runtime runtime;
  sluice::Pipeline job;
  const auto soft = ops::box(job, io::input<std::uint8_t>(job, photo),
                             {.window = 3,
                              .border = sluice::Edge::clamp,
                              .nearest = false,
                              .samples_per_pixel = photo.samples_per_pixel()});
  job.output(soft, io::create(folder / "soft.raw", photo));
  ops::CannyRest rest =
      ops::canny(job, ops::maxpool(job, soft, {.samples_per_pixel = 1}), 1, runtime,
                 {.low = 1, .high = 2, .white = 255, .samples_per_pixel = 1, .pin = false});
  rest.second.output(rest.edges, io::create(folder / "edges.raw", photo.array, photo.appearance));
  runtime.run(job);
  runtime.run(rest.join);
  runtime.run(rest.second);
  CHECK(sluice::test::read_text(folder / "soft.raw") == "\x03\x10\x1e");
  CHECK(sluice::test::read_text(folder / "edges.raw") == std::string(3, '\0'));

  sluice::test::write_text(folder / "a.fa", ">a\nACGT\n");
  io::RecordReader reader(folder / "a.fa");
  io::Record record;
  CHECK(reader.next(record));
  CHECK(record.sequence == "ACGT");
}

TEST_CASE("released: a chain of one's own programs") {
  const sluice::Array array{sluice::Type::f32, {3}};
  const auto add = [](sluice::ChainBuilder& chain) {
    chain.output(sluice::ops::scale(chain.job(), chain.input<float>("x"), {.by = 3}));
  };
  const sluice::Program triple{.name = "triple",
                               .inputs = {array},
                               .outputs = {array},
                               .link = {.add = add, .has_halo = false, .stateful = false}};
  const std::vector<float> in{1, 2, 3};
  std::vector<float> out(3);
  sluice::Runtime runtime;
  sluice::Steps steps =
      sluice::chain_programs({triple, triple})
          .prepare(runtime, {}, {{sluice::read_memory(in)}, {sluice::write_memory(out)}});
  sluice::run(steps);
  CHECK(out == std::vector<float>{9, 18, 27});
  CHECK(sluice::command::Entry{}.chains == sluice::command::Chaining::nowhere);
}
