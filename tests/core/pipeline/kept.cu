#include <utility>

#include <sluice/sluice.hpp>

#include "core/pipeline/common.hpp"
#include "support/link_bytes.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

constexpr std::uint64_t kept_size = 16'384;
constexpr std::uint64_t kept_bytes = kept_size * sizeof(int);

/// A plan that adds up a kept array. Its total is one resident, which is 4 bytes up.
struct Total {
  Total(Runtime& runtime, const Kept<int>& values, const Schedule& schedule = {.chunk = 1024})
      : plan([&] {
          Pipeline job;
          job.output(job.reduce("total", 0, std::plus<int>{}, job.input(values)), sum);
          return runtime.prepare(job, schedule);
        }()) {}

  int run() {
    plan.run();
    return sum;
  }

  int sum = 0;
  Plan plan;
};

struct Keeping {
  /// A plan that doubles the array in place.
  Plan doubling(const Kept<int>& array, const Schedule& schedule = {.chunk = 1024}) {
    Pipeline job;
    job.output(job.map("twice", Twice{}, job.input(array)), array);
    return runtime.prepare(job, schedule);
  }

  std::uint64_t uploads(Total& total) {
    return link_bytes(runtime,
                      [&] { CHECK(total.run() == std::reduce(values.begin(), values.end())); })
        .up;
  }

  Runtime runtime = make_runtime(3);
  Ints values = series(kept_size);
};

}  // namespace

TEST_CASE_FIXTURE(Keeping, "a kept array that fits crosses the link once") {
  const TempFolder folder;
  write_text(folder / "values", as_text(values));
  Source in_order = read_file(folder / "values");
  in_order.seekable = false;
  const PinnedVector<int> pinned(values.begin(), values.end(), runtime.device());
  for (const Kept<int>& array :
       {runtime.keep(values), runtime.keep(pinned), runtime.keep<int>(read_file(folder / "values")),
        runtime.keep<int>(in_order)}) {
    Total total(runtime, array);
    CHECK(array.device_bytes() == kept_bytes);
    CHECK(uploads(total) == kept_bytes);
    CHECK(uploads(total) == 0);
    CHECK(uploads(total) == 0);
  }
}

TEST_CASE_FIXTURE(Keeping, "a half that fits halves the later uploads, and is spread evenly") {
  Total total(runtime, runtime.keep(values, {.device_memory = kept_bytes / 2}));
  CHECK(uploads(total) == kept_bytes);
  CHECK(uploads(total) == kept_bytes / 2);
  std::vector<std::uint64_t> uploaded;
  for (const Operation& operation : run_checked(runtime, total.plan).operations) {
    if (operation.kind == Operation::Kind::upload) uploaded.push_back(*operation.chunk);
  }
  CHECK(uploaded == std::vector<std::uint64_t>{1, 3, 5, 7, 9, 11, 13, 15});
}

TEST_CASE_FIXTURE(Keeping, "one budget can cover a kept array and the slots") {
  const std::uint64_t budget = kept_bytes * 3 / 4;
  const Kept<int> array = runtime.keep(values, {.within_plan_budget = true});
  Total total(runtime, array, {.device_memory = budget});
  CHECK(array.device_bytes() > budget * 3 / 4);
  CHECK(uploads(total) == kept_bytes);
  CHECK(uploads(total) == kept_bytes - array.device_bytes());
  CHECK(total.plan.summary().device_bytes <= budget);
  CHECK(runtime.device().memory_use(Memory::device).peak_bytes <= budget);
}

TEST_CASE_FIXTURE(Keeping, "several devices share a kept array out") {
  runtime = make_runtime(3, 2);
  Total total(runtime, runtime.keep(values, {.device_memory = kept_bytes / 2}));
  CHECK(uploads(total) == kept_bytes);
  const Trace again = run_checked(runtime, total.plan);
  CHECK(link_bytes(again).up == 0);
  CHECK(std::ranges::count(again.operations, Operation::Kind::device_copy, &Operation::kind) == 0);
}

TEST_CASE_FIXTURE(Keeping, "plans of any chunk size and halo share what is kept") {
  const Kept<int> array = runtime.keep(values);
  Total total(runtime, array);
  Ints out(kept_size);
  Pipeline job;
  const auto mixed = job.channel<int>();
  job.for_each("mix", reads(job.input(array), {.before = 1, .after = 1}), writes(mixed),
               Neighbours{});
  job.output(mixed, out);

  CHECK(uploads(total) == kept_bytes);
  const Trace trace = run_checked(runtime, runtime.prepare(job, {.chunk = 777}));
  CHECK(link_bytes(trace) == LinkBytes{0, kept_bytes});
  CHECK(Ints(out.begin() + 1, out.end() - 1) == series(kept_size - 2, 2, 101));
  // Only the chunks at the ends need room for an edge rule.
  CHECK(std::ranges::count(trace.operations, Operation::Kind::device_copy, &Operation::kind) == 2);
}

TEST_CASE_FIXTURE(Keeping,
                  "chunks whose data is all kept are large, unless the size is asked for") {
  const Kept<int> array = runtime.keep(values);
  Total asked(runtime, array);
  Total larger(runtime, array, {.chunk = 1024, .kept_chunk = 8192});
  CHECK(larger.plan.run().chunks == 16);
  CHECK(larger.plan.run().chunks == 2);
  CHECK(asked.plan.run().chunks == 16);
  CHECK(larger.sum == asked.sum);
  CHECK(larger.plan.summary().schedule.kept_chunk == 8192U);
}

TEST_CASE_FIXTURE(Keeping, "a kept table is uploaded once in 100 runs") {
  const Ints in = series(10, 5);
  Ints out(in.size());
  for (const int devices : {1, 2}) {
    runtime = make_runtime(3, devices);
    Pipeline job;
    const auto found = job.channel<int>();
    job.for_each("look up", reads(job.input(in)), reads(job.resident(runtime.keep(values))),
                 writes(found), LookUp{});
    job.output(found, out);
    const LinkBytes bytes = link_bytes(runtime, [&] {
      for (int run = 0; run < 100; ++run) runtime.run(job, {.chunk = 5});
    });
    CHECK(bytes.up == runtime.devices().size() * kept_bytes + 100 * bytes_of(in));
    CHECK(out == in);
  }
}

TEST_CASE_FIXTURE(Keeping, "a result that devices have shared out can be a table") {
  runtime = make_runtime(3, 2);
  const Kept<int> array = runtime.keep(values);
  doubling(array).run();
  const Ints in = series(8, 0, 2000);
  Ints out(in.size());
  Pipeline job;
  const auto found = job.channel<int>();
  job.for_each("look up", reads(job.input(in)), reads(job.resident(array)), writes(found),
               LookUp{});
  job.output(found, out);
  runtime.run(job, {.chunk = 2});
  CHECK(out == series(8, 0, 4000));
  doubling(array).run();
  runtime.run(job, {.chunk = 2});
  CHECK(out == series(8, 0, 8000));
}

TEST_CASE_FIXTURE(Keeping, "a kept output comes down only when it is fetched") {
  const Kept<int> array = runtime.keep(values);
  Plan plan = doubling(array);
  const auto run_thrice = [&] {
    for (int run = 0; run < 3; ++run) plan.run();
  };
  CHECK(link_bytes(runtime, run_thrice) == LinkBytes{kept_bytes, 0});
  CHECK(values == series(kept_size));
  CHECK(link_bytes(runtime, [&] { array.fetch(); }) == LinkBytes{0, kept_bytes});
  CHECK(values == series(kept_size, 0, 8));
  CHECK(link_bytes(runtime, [&] { array.fetch(); }) == LinkBytes{});

  plan.run();
  Ints two(2);
  array.read(5, two);
  CHECK(two == Ints{80, 96});
  check_error([&] { array.read(kept_size - 1, two); },
              {"\"kept array\" has 65536 bytes", "read fewer"});
}

TEST_CASE_FIXTURE(Keeping, "a kept file is replaced only when it is fetched") {
  const TempFolder folder;
  const auto path = folder / "values";
  write_text(path, as_text(values));
  const Kept<int> array = runtime.keep<int>(
      read_file(path), {.device_memory = kept_bytes / 4, .write_back = write_file(path)});
  Plan plan = doubling(array);
  for (int run = 0; run < 3; ++run) plan.run();
  CHECK((read_text(path) == as_text(values)));
  array.fetch();
  CHECK((read_text(path) == as_text(series(kept_size, 0, 8))));
  CHECK(folder.size() == 1);
}

TEST_CASE_FIXTURE(Keeping, "changed() makes the next run upload the home again") {
  const Kept<int> array = runtime.keep(values);
  Total total(runtime, array);
  doubling(array).run();
  std::iota(values.begin(), values.end(), 7);
  array.changed();
  CHECK(uploads(total) == kept_bytes);
  CHECK(uploads(total) == 0);
}

TEST_CASE_FIXTURE(Keeping, "a plan can swap two kept arrays between runs") {
  Ints other(kept_size);
  Kept<int> now = runtime.keep(values);
  Kept<int> next = runtime.keep(other);
  Pipeline job;
  const auto input = job.input(now);
  const auto output = job.output(job.map("twice", Twice{}, input), next);
  Plan plan = runtime.prepare(job);
  const LinkBytes bytes = link_bytes(runtime, [&] {
    for (int run = 0; run < 3; ++run, std::swap(now, next)) {
      plan.bind(input, now);
      plan.bind(output, next);
      plan.run();
    }
  });
  CHECK(bytes == LinkBytes{kept_bytes, 0});
  now.fetch();
  CHECK(other == series(kept_size, 0, 8));
}

TEST_CASE_FIXTURE(Keeping,
                  "after a failed run, its kept output cannot be read until it has values again") {
  Ints other(kept_size);
  const Kept<int> from = runtime.keep(values);
  const Kept<int> to = runtime.keep(other, {.name = "doubles"});
  bool fails = true;
  Pipeline job;
  const auto in = job.input(from);
  job.output(job.map("twice", Twice{}, in), to);
  job.host_stage("fail", reads(in), [&](Chunk& chunk, auto) {
    if (fails && chunk.index() == 9) throw Error("planted");
  });
  Plan plan = runtime.prepare(job, {.chunk = 1024});
  Total reader(runtime, to);
  check_error<Error>([&] { plan.run(); }, {"planted"});
  check_error([&] { reader.run(); }, {"\"doubles\" is incomplete", "changed()"});
  check_error([&] { to.fetch(); }, {"\"doubles\" is incomplete"});
  Total of_input(runtime, from);
  CHECK(uploads(of_input) == kept_bytes);

  SUBCASE("from a run") {
    fails = false;
    plan.run();
    CHECK(reader.run() == 2 * of_input.sum);
  }
  SUBCASE("from its home") {
    std::ranges::fill(other, 1);
    to.changed();
    CHECK(reader.run() == kept_size);
  }
}

TEST_CASE_FIXTURE(Keeping, "a kept array that a run is writing is refused to all others") {
  const Kept<int> array = runtime.keep(values, {.name = "state"});
  Total reader(runtime, array);
  doubling(array).run({.progress = [&](const Progress&) {
    check_error([&] { array.changed(); }, {"a run is writing the kept array \"state\"", "wait"});
    check_error([&] { array.fetch(); }, {"a run is writing"});
    check_error([&] { reader.run(); }, {"a run is writing"});
  }});
  CHECK(reader.run() == 2 * std::reduce(values.begin(), values.end()));
}

TEST_CASE_FIXTURE(Keeping, "a kept array frees its memory with the last plan that uses it") {
  {
    Total total(runtime, runtime.keep(values));
    CHECK(uploads(total) == kept_bytes);
  }
  runtime.trim();
  CHECK(runtime.device().memory_use(Memory::device).bytes == 0);
}

TEST_CASE_FIXTURE(Keeping, "what a kept array cannot do is refused") {
  Pipeline job;
  const Kept<int> array = runtime.keep(values, {.name = "values"});
  const auto refused = [&](std::initializer_list<std::string_view> parts) {
    check_error([&] { runtime.prepare(job); }, parts);
  };
  const auto nothing = [](Chunk&, auto...) {};
  SUBCASE("another runtime") {
    job.output(job.map("twice", Twice{}, job.input(array)), array);
    runtime = make_runtime();
    refused({"\"values\" is kept by another runtime"});
  }
  SUBCASE("an output whose home is const") {
    check_error([&] { job.output(job.input(values), runtime.keep(std::as_const(values))); },
                {"cannot be an output", "write_back"});
  }
  SUBCASE("a table beyond its budget") {
    job.stage("use", reads(job.input(values)),
              reads(job.resident(runtime.keep(values, {.device_memory = 1_KiB}))), nothing)
        .on_cpu(nothing);
    refused({"table of 64 KiB", "budget is 1 KiB"});
  }
  SUBCASE("a table that a stage changes") {
    job.host_stage("change", reads(job.indices(3)), updates(job.resident(array)), nothing);
    refused({"stage \"change\" changes a kept table"});
  }
  SUBCASE("a table that chunks overwrite") {
    const Ints in(kept_size);
    const auto found = job.channel<int>();
    job.for_each("look up", reads(job.input(in)), reads(job.resident(array)), writes(found),
                 LookUp{});
    job.output(found, array);
    refused({"overlaps the table \"values\""});
  }
  SUBCASE("a pitch") {
    job.input(array, {.width = 2, .pitch = 4});
    refused({"\"values\" is kept", "pitch"});
  }
  SUBCASE("a file of part of a value") {
    const TempFolder folder;
    write_text(folder / "odd", "12345");
    check_error([&] { runtime.keep<int>(read_file(folder / "odd")); },
                {"5 bytes", "whole values of 4"});
  }
}
