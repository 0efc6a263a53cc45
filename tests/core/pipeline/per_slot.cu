#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

struct NoteFirst {
  SLUICE_FN void operator()(Position at, Rows<const int> in, std::span<int> note) const {
    if (at.item == 0) note[0] = in[0] - static_cast<int>(in.first());
  }
};

struct AddNote {
  SLUICE_FN void operator()(Position at, Rows<const int> in, std::span<int> note,
                            Rows<int> out) const {
    out[at.item] = in[at.item] + note[0];
  }
};

}  // namespace

TEST_CASE("per_slot passes values between stages, and nothing of it crosses the link") {
  Runtime runtime = make_runtime(3);
  const Ints in = series(100, 5);
  // The larger one would have no pinned buffer, and would go through the ring.
  for (const std::size_t size : {1UL, 100'000UL}) {
    Ints out(in.size()), after(size);
    Pipeline job;
    const auto values = job.input(in);
    const auto sums = job.channel<int>();
    const auto note = job.resident<int>(size, 9);
    job.for_each("note", reads(values), per_slot(note), NoteFirst{});
    job.for_each("add", reads(values), per_slot(note), writes(sums), AddNote{});
    job.output(sums, out);
    job.output(note, after);

    std::uint64_t crossed = 0;
    for (const Operation& operation :
         run_checked(runtime, runtime.prepare(job, {.chunk = 7})).operations) {
      if (operation.kind == Operation::Kind::upload || operation.kind == Operation::Kind::download)
        crossed += operation.bytes;
    }
    CHECK(out == series(100, 10));
    CHECK(after == Ints(size, 9));
    CHECK(crossed == 2 * in.size() * sizeof(int));
  }
}

TEST_CASE("a resident that is used per_slot cannot also be read as a table") {
  Pipeline job;
  const auto items = job.indices(4);
  const auto note = job.resident<int>(1);
  const auto idle = [](Chunk&, auto...) {};
  job.host_stage("note", reads(items), per_slot(note), idle);
  job.host_stage("look", reads(items), reads(note), idle);
  check_error([&] { make_runtime().run(job); }, {"stage \"look\"", "per_slot", "second resident"});
}

TEST_CASE("partials are merged also where another stage sees them per_slot") {
  Pipeline job;
  const auto items = job.indices(10);
  const auto count = job.resident<int>(1);
  job.host_stage("count", reads(items), accumulates(count),
                 [](Chunk& chunk, auto, std::span<int> partial) {
                   partial[0] += static_cast<int>(chunk.items());
                 });
  job.host_stage("look", reads(items), per_slot(count),
                 [](Chunk&, auto, std::span<int> partial) { CHECK(partial[0] > 0); });
  int total = 0;
  job.output(count, total);
  make_runtime().run(job, {.chunk = 3});
  CHECK(total == 10);
}
