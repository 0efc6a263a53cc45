// Channels with fewer items than the job. tests/properties checks their values at random.

#include "core/pipeline/common.hpp"
#include "support/link_bytes.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// The sum of each ten, and of the `before` items before them.
struct SumOfTen {
  int before = 0;

  SLUICE_FN void operator()(Position at, Rows<const int> in, Rows<int> out) const {
    out[at.item] = 0;
    for (int i = -before; i < 10; ++i) out[at.item] += in[10 * at.item + i];
  }
};

struct DoubleRow {
  SLUICE_FN void operator()(Position at, Rows<const int> in, Rows<int> out) const {
    out(at.item, at.column) = 2 * in(at.item, at.column);
  }
};

struct Decimating {
  Channel<int> sums_of_ten(Channel<int> in, const Halo<int>& halo = {}, Tail tail = Tail::refuse) {
    const auto sums = job.channel<int>({.name = "sums", .every = 10 * job.every(in), .tail = tail});
    job.for_each("sum", reads(in, halo), writes(sums), SumOfTen{static_cast<int>(halo.before)});
    return sums;
  }

  Ints result_of(Channel<int> channel, const Schedule& schedule = {.chunk = 1}) {
    Ints values;
    job.output(channel, collect(values));
    runtime.run(job, schedule);
    return values;
  }

  Runtime runtime = make_runtime();
  Pipeline job;
  const Ints twenty_three = series(23, 1);
};

}  // namespace

TEST_CASE_FIXTURE(Decimating, "a length that is no multiple of a rate is refused") {
  SUBCASE("before the run") { sums_of_ten(job.input(twenty_three)); }
  SUBCASE("when a live source ends") { sums_of_ten(count_up(job, 23)); }
  check_error([&] { runtime.run(job); },
              {"23 items", "\"sums\"", "every 10", "3 over", "Tail::drop"});
}

TEST_CASE_FIXTURE(Decimating, "a tail is dropped, with a part of an item too") {
  Source bytes = read_memory(twenty_three);
  bytes.bytes -= 1;
  CHECK(result_of(sums_of_ten(job.input<int>(bytes, {.tail = Tail::drop}))) == Ints{55, 155});
}

TEST_CASE_FIXTURE(Decimating, "an input with a rate may have an item for a dropped tail, or none") {
  job.input(twenty_three, {.tail = Tail::drop});
  const Ints two = series(2);
  const Ints three = series(3);
  job.input(two, {.every = 10});
  CHECK(result_of(job.input(three, {.every = 10})) == two);
}

TEST_CASE_FIXTURE(Decimating, "a tail is padded by each stage's edge rule") {
  const auto in = job.input(twenty_three, {.tail = Tail::pad});
  const auto last_sum = [&](const Halo<int>& halo) {
    return result_of(sums_of_ten(in, halo)).at(2);
  };
  SUBCASE("clamp") { CHECK(last_sum({}) == 21 + 22 + 8 * 23); }
  SUBCASE("constant") { CHECK(last_sum({.edge = Edge::constant, .value = 1000}) == 7066); }
  SUBCASE("reflect") { CHECK(last_sum({.edge = Edge::reflect}) == 66 + 7 * 19); }
}

TEST_CASE_FIXTURE(Decimating, "a stage that pads its own channel does not pad others") {
  const auto sums = sums_of_ten(job.input(twenty_three), {}, Tail::pad);
  SUBCASE("a map keeps the rate") {
    CHECK(result_of(job.map("twice", Twice{}, sums)) == Ints{110, 310, 454});
  }
  SUBCASE("a channel beside it") {
    job.for_each("five", reads(job.input(twenty_three)), writes(job.channel<int>({.every = 5})),
                 SumOfTen{});
    check_error([&] { runtime.run(job); }, {"every 5", "3 over"});
  }
  SUBCASE("a lower rate") {
    sums_of_ten(sums);
    check_error([&] { runtime.run(job); }, {"every 100", "23 over"});
  }
}

TEST_CASE_FIXTURE(Decimating, "a halo costs only its own items") {
  const Ints in = series(4000);
  Ints out(40);
  job.output(sums_of_ten(sums_of_ten(job.input(in), {.before = 3}), {.before = 1}), out);
  // Each chunk but the first needs one earlier sum of ten, and three items before those.
  CHECK(link_bytes(runtime, [&] { runtime.run(job, {.chunk = 950}); }) ==
        LinkBytes{(4000 + 3 * 13) * sizeof(int), 40 * sizeof(int)});
}

TEST_CASE_FIXTURE(Decimating, "steps do not wait in an output of the same size but another rate") {
  const Ints in = series(40);
  Ints twice(40);
  const auto wide = job.input(in, {.width = 10, .every = 10});
  const auto stepped = job.iterate("step", 3, wide, {}, DoubleRow{});
  job.output(job.map("twice", Twice{}, job.input(in)), twice);
  CHECK(result_of(stepped, {.chunk = 10, .steps_per_pass = 1}) == series(40, 0, 8));
  CHECK(twice == series(40, 0, 2));
}

TEST_CASE_FIXTURE(Decimating, "a chunk counts the items of its first channel, and a view its own") {
  const auto in = job.input(twenty_three, {.tail = Tail::pad});
  std::vector<std::uint64_t> seen;
  job.sink("look", reads(sums_of_ten(in)), reads(in), [&](Chunk& chunk, auto sums, auto all) {
    seen.insert(seen.end(), {chunk.first(), chunk.items(), sums.items(), all.first(), all.items()});
  });
  CHECK(runtime.run(job, {.chunk = 11}).items == 23);
  CHECK(seen == std::vector<std::uint64_t>{0, 2, 2, 0, 20, 2, 1, 1, 20, 3});
}

TEST_CASE_FIXTURE(Decimating,
                  "scratch is sized for the items of its stage" * doctest::test_suite("gpu")) {
  const Ints in(1000);
  std::uint64_t most = 0;
  const auto scratch = job.scratch([&](std::uint64_t items) { return most = items; });
  job.stage("idle", reads(job.input(in)), writes(job.channel<int>({.every = 10})), uses(scratch),
            [](Chunk&, auto, auto, auto) {});
  runtime.prepare(job, {.chunk = 200});
  CHECK(most == 20);
}

TEST_CASE_FIXTURE(Decimating, "a second source may have a tail to drop, but no more") {
  const auto run_with = [&](std::uint64_t second) {
    Pipeline two;
    two.channel<int>({.every = 10, .tail = Tail::drop});
    count_up(two, 23);
    count_up(two, second);
    return runtime.run(two).items;
  };
  CHECK(run_with(20) == 20);
  CHECK(run_with(29) == 20);
  check_error([&] { run_with(30); }, {"more than the 20 items"});
  check_error([&] { run_with(19); }, {"ended after 19 items"});
}

TEST_CASE_FIXTURE(Decimating, "rates that do not fit are refused") {
  const auto in = job.input(twenty_three, {.name = "in"});
  check_error([&] { job.channel<int>({.every = 0}); }, {".every", "at least 1"});
  SUBCASE("in a map") {
    check_error([&] { job.map("add", std::plus<int>{}, in, sums_of_ten(in)); },
                {"map \"add\"", "every 1", "every 10", "for_each"});
  }
  SUBCASE("among inputs") {
    job.input(twenty_three, {.name = "slow", .every = 2});
    check_error([&] { runtime.prepare(job); },
                {"\"in\" has 23 items", "\"slow\" has 23 (one for every 2"});
  }
  SUBCASE("with no common multiple") {
    for (const int prime : {1'000'003, 1'000'033, 1'000'037}) job.channel<int>({.every = prime});
    check_error([&] { runtime.prepare(job); }, {"1000037", "2^40"});
  }
  SUBCASE("between steps") {
    job.for_each("step", reads(in), writes(job.channel<int>({.every = 23})), SumOfTen{}).steps(2);
    check_error([&] { runtime.prepare(job); }, {"stage \"step\"", "one rate"});
  }
}
