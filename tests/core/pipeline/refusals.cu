// What cannot run is refused before it starts, with its name and the way out.

#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct Draft {
  void refused(std::initializer_list<std::string_view> parts, const Schedule& schedule = {}) const {
    check_error([&] { make_runtime().prepare(job, schedule); }, parts);
  }

  void read_with_halo(Channel<int> channel) {
    job.for_each("neighbours", reads(channel, {1, 1}), writes(out), Neighbours{});
  }

  Ints values = series(100);
  Pipeline job;
  Channel<int> in = job.input(values, {.name = "in"});
  Channel<int> out = job.channel<int>({.name = "out"});
};

struct Nothing {
  template <class... Views>
  void operator()(Chunk&, Views...) const {}
};

template <class R>
constexpr bool can_be_input = requires(Pipeline job) { job.input(std::declval<R>()); };
static_assert(can_be_input<Ints&> && can_be_input<std::span<int>> && !can_be_input<Ints>);

}  // namespace

TEST_CASE_FIXTURE(Draft, "a halo after a stateful stage is refused") {
  const auto sums = job.channel<int>();
  job.for_each("sum", reads(in), updates(job.resident<int>(1)), writes(sums), RunningSum{});
  read_with_halo(job.map("twice", Twice{}, sums));
  refused({"stage \"sum\" is stateful", "halo", "two pipelines"});
}

TEST_CASE_FIXTURE(Draft, "a halo after a ragged stage is refused") {
  const auto lengths = job.channel<int>();
  job.host_stage("split", reads(in), writes(job.ragged<int>()), writes(lengths), Nothing{});
  read_with_halo(lengths);
  refused({"stage \"split\" is ragged", "halo", "two pipelines"});
}

TEST_CASE_FIXTURE(Draft, "two edge rules for one channel in one stage are refused") {
  job.host_stage("both", reads(in, {1, 1}), reads(in, {.before = 1, .edge = Edge::reflect}),
                 Nothing{});
  refused({"stage \"both\"", "\"in\"", "two edge rules", "two stages"});
}

TEST_CASE_FIXTURE(Draft, "an output that overlaps other memory is refused") {
  SUBCASE("a part of an input") {
    Ints both(150);
    job.output(job.input(std::span(both).first(100), {.name = "front"}), std::span(both).last(100));
    refused({"overlaps \"front\"", "its own memory"});
  }
  SUBCASE("another output") {
    Ints result(100);
    job.output(in, write_memory(result, "first"));
    job.output(in, write_memory(result, "second"));
    refused({"second overlaps first"});
  }
}

TEST_CASE_FIXTURE(Draft, "lengths and widths that differ are refused") {
  Ints other(99);
  SUBCASE("of inputs") {
    job.input(other, {.name = "other"});
    refused({"\"in\" has 100 items, but \"other\" has 99"});
  }
  SUBCASE("of an output") {
    job.output(in, other);
    refused({"room for 99 values", "100 items"});
  }
  SUBCASE("a part of an item") {
    job.input(other, {.width = 2, .name = "pairs"});
    refused({"\"pairs\"", "not whole items"});
  }
  SUBCASE("offsets past the values") {
    const std::vector<std::uint64_t> offsets{0, 100};
    job.ragged_input(other, offsets);
    refused({"offsets", "pass its 99 values"});
  }
  SUBCASE("in a map") {
    const auto wide = job.channel<int>({.width = 2});
    check_error([&] { job.map("add", std::plus<int>{}, in, wide); }, {"map \"add\"", "for_each"});
  }
}

TEST_CASE_FIXTURE(Draft, "a channel has one writer, which comes first") {
  SUBCASE("read too early") {
    job.map("early", Twice{}, out);
    refused({"stage \"early\" reads \"out\" before anything has written it"});
  }
  SUBCASE("written twice") {
    read_with_halo(in);
    read_with_halo(in);
    refused({"writes \"out\", which already has its values"});
  }
  SUBCASE("never written") {
    job.output(out, collect(values));
    refused({"\"out\" is an output, but nothing writes it"});
  }
}

TEST_CASE_FIXTURE(Draft, "an accumulated resident cannot be shared") {
  const auto total = job.resident<int>(1);
  job.host_stage("add", reads(in), accumulates(total), Nothing{});
  SUBCASE("with a reader") { job.host_stage("other", reads(total), Nothing{}); }
  SUBCASE("with another identity") {
    job.host_stage("other", accumulates(total, std::multiplies<int>{}, 1), Nothing{});
  }
  refused({"stage \"other\"", "accumulated", "only after the last chunk"});
}

TEST_CASE_FIXTURE(Draft,
                  "a stage with no body for the backend is refused" * doctest::test_suite("cpu")) {
  job.stage("kernel", reads(in), Nothing{});
  refused({"stage \"kernel\" has no body for the cpu backend", "on_cpu"});
}

TEST_CASE_FIXTURE(Draft, "a job that cannot fit is refused with the size it needs") {
  read_with_halo(in);
  Ints result;
  job.output(out, collect(result));
  refused({"(768 bytes) of device memory", "with the halo", "stage \"neighbours\"",
           "raise device_memory"},
          {.device_memory = 767});
  refused({"of device memory for 2 slots of 50 items", "lower the chunk or the depth"},
          {.chunk = 50, .depth = 2, .device_memory = 1000});
  refused({"of pinned memory", "raise pinned_memory"}, {.pinned_memory = 100});
}

TEST_CASE_FIXTURE(Draft, "a bad schedule, count or handle is refused") {
  refused({"chunk is 0"}, {.chunk = 0});
  refused({"depth is 257", "1 to 256"}, {.depth = 257});
  refused({"sync layout has one stream"}, {.streams = 2, .layout = Layout::sync});
  check_error([&] { job.channel<int>({.width = -1}); }, {"-1"});
  check_error([&] { job.resident<double>(1ULL << 62); }, {"the resident is too large"});
  check_error([&] { Pipeline().map("twice", Twice{}, in); }, {"belongs to another pipeline"});
  check_error([&] { make_runtime().run(Pipeline()); }, {"has no input"});
}
