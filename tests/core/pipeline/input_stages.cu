// Inputs of unknown length, and inputs that are stored as float16.

#include <sluice/sluice.hpp>

#include "core/pipeline/common.hpp"
#include "support/fed_pipe.hpp"
#include "support/link_bytes.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct AddNeighbours {
  SLUICE_FN void operator()(Position at, Rows<const float> in, Rows<float> out) const {
    out(at.item, at.column) = in(at.item - 1, at.column) + in(at.item + 1, at.column);
  }
};

/// All finite float16 values that are not negative.
std::vector<std::uint16_t> finite_float16() {
  std::vector<std::uint16_t> bits(0x7c00);
  std::iota(bits.begin(), bits.end(), std::uint16_t{0});
  return bits;
}

std::vector<float> widened(const std::vector<std::uint16_t>& bits) {
  std::vector<float> values(bits.size());
  std::ranges::transform(bits, values.begin(), WidenFloat16{});
  return values;
}

}  // namespace

TEST_CASE("a pipeline runs until its pipe ends, with halos across its chunks") {
  Runtime runtime = make_runtime();
  for (const std::size_t length : {0UL, 1UL, 64UL, 1000UL}) {
    const Ints in = series(length, 5);
    const auto result_of = [&](const Source& source) {
      Ints out;
      Pipeline job;
      const auto sums = job.channel<int>();
      job.for_each("near", reads(job.input<int>(source), {.before = 1, .after = 1}), writes(sums),
                   Neighbours{});
      job.output(sums, collect(out));
      CHECK(runtime.run(job, {.chunk = 16}).items == length);
      return out;
    };
    const FedPipe pipe(as_text(in));
    CHECK(result_of(read_in_order(pipe.path())) == result_of(read_memory(in)));
  }
}

TEST_CASE("a pipe that ends within an item is refused, unless the tail is to be dropped") {
  Runtime runtime = make_runtime();
  Ints out;
  const auto run = [&](Tail tail) {
    const FedPipe pipe(as_text(series(3)) + "x");
    Pipeline job;
    const auto in = job.input<int>(read_in_order(pipe.path()), {.tail = tail});
    job.output(job.map("twice", Twice{}, in), collect(out));
    runtime.run(job);
  };
  check_error([&] { run(Tail::refuse); }, {"13 bytes", "whole items of 4"});
  run(Tail::drop);
  CHECK(out == Ints{0, 2, 4});
}

TEST_CASE("a pipe can be kept") {
  Runtime runtime = make_runtime();
  const FedPipe pipe(as_text(series(100)));
  Ints out(100);
  Pipeline job;
  job.output(job.map("twice", Twice{}, job.input(runtime.keep<int>(read_in_order(pipe.path())))),
             out);
  for (int round = 0; round < 2; ++round) runtime.run(job);
  CHECK(out == series(100, 0, 2));
}

TEST_CASE("float16 crosses the link in 16 bits, and gives what floats do") {
  Runtime runtime = make_runtime();
  const auto bits = finite_float16();
  const auto floats = widened(bits);
  std::vector<float> out(bits.size());
  Pipeline job;
  const auto in = job.input(floats, {.width = 4});
  const auto sums = job.channel_like<float>(in);
  job.for_each("near", reads(in, {.before = 1, .after = 1}), writes(sums), AddNeighbours{});
  job.output(sums, out);
  for (const Schedule& schedule : {Schedule{.layout = Layout::sync}, Schedule{.chunk = 1000}}) {
    Plan plan = runtime.prepare(job, schedule);
    const LinkBytes wide = link_bytes(runtime, [&] { plan.run(); });
    const auto expected = out;
    const FedPipe pipe(as_text(bits));
    for (const Source& stored : {read_memory(bits), read_file(pipe.path(), 0, bytes_of(bits))}) {
      std::ranges::fill(out, -1.0F);
      plan.bind(in, from_float16(stored));
      CHECK(link_bytes(runtime, [&] { plan.run(); }) == LinkBytes{wide.up / 2, wide.down});
      CHECK((out == expected));
    }
  }
}

TEST_CASE("float16 that no kernel reads, or that is kept, is widened on the host") {
  Runtime runtime = make_runtime();
  const auto bits = finite_float16();
  const Source source = from_float16(read_memory(bits));
  std::vector<float> out(bits.size());
  Pipeline job;
  job.output(job.input<float>(source), out);
  runtime.run(job, {.chunk = 999});
  CHECK((out == widened(bits)));
  std::ranges::fill(out, -1.0F);
  runtime.keep<float>(source).read(0, out);
  CHECK((out == widened(bits)));
}
