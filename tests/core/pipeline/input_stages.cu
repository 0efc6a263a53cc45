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

TEST_CASE("a copy of a float16 source gives the values of its own open, memory and length") {
  Runtime runtime = make_runtime();
  const std::vector<std::uint16_t> ones(4, 0x3c00);
  const std::vector<std::uint16_t> twos(4, 0x4000);
  const std::vector<float> threes(4, 3);
  const auto sums_of = [&](const Source& source) {
    std::vector<float> out;
    Pipeline job;
    const auto in = job.input<float>(source);
    const auto sums = job.channel_like<float>(in);
    job.for_each("near", reads(in, {.before = 1, .after = 1, .edge = Edge::clamp}), writes(sums),
                 AddNeighbours{});
    job.output(sums, collect(out));
    runtime.run(job);
    return out;
  };
  const auto check_gives = [&](Source source, const std::vector<float>& sums) {
    CHECK(sums_of(source) == sums);
    CHECK(sums_of(read_ahead(source, sizeof(float))) == sums);
    source.seekable = !source.open;
    CHECK(sums_of(make_seekable(source)) == sums);
  };
  const Source original = from_float16(read_memory(ones));
  check_gives(original, {2, 2, 2, 2});

  Source copy = original;
  copy.open = from_float16(read_memory(twos)).open;
  check_gives(copy, {4, 4, 4, 4});
  copy.open = [open = copy.open] { return open(); };
  CHECK_FALSE(stored_float16(copy));
  check_gives(copy, {4, 4, 4, 4});
  copy.open = {};
  copy.memory = threes.data();
  check_gives(copy, {6, 6, 6, 6});
  copy = original;
  copy.bytes = 2 * sizeof(float);
  check_gives(copy, {2, 2});
}

TEST_CASE("a measured program gets float16 in both forms, until it changes its source") {
  const std::vector<std::uint16_t> ones(4, 0x3c00);
  const std::vector<float> threes(4, 3);
  const auto prepare = [&](Runtime& runtime, const Schedule& schedule, const Ports& ports) {
    const Source& given = ports.inputs[0];
    CHECK(values_of<float>(given)[3] == 1);
    CHECK(values_of<std::uint16_t>(stored_float16(given).value_or(given))[0] == 0x3c00);
    Source copy = given;
    copy.memory = threes.data();
    CHECK_FALSE(stored_float16(copy));
    copy = given;
    copy.open = [] { return nullptr; };
    CHECK_FALSE(stored_float16(copy));
    Pipeline job;
    job.output(job.input<float>(given), ports.outputs[0]);
    return Steps{runtime.prepare(job, schedule)};
  };
  const Array array{Type::f32, {4}};
  Runtime runtime = make_runtime();
  compare(runtime, {Program{.inputs = {array}, .outputs = {array}, .prepare = prepare},
                    {from_float16(read_memory(ones))}});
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
