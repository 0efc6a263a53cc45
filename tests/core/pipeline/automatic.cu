// The automatic schedule stays sensible where a job is far from a plain map.

#include <algorithm>

#include <sluice/device/buffer.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;

namespace {

struct Copier {
  template <class... Rest>
  SLUICE_FN void operator()(Position at, Rows<const float> in, Rows<float> out, Rest...) const {
    out(at.item, at.column) = in(at.item, at.column);
  }
};

struct Same {
  SLUICE_FN float operator()(float x) const { return x; }
};

/// For a job that is planned and never run.
Source unread(std::uint64_t bytes) {
  return {.bytes = bytes, .open = [] { return std::unique_ptr<Reader>(); }};
}

Sink unwritten() {
  return {.open = [] { return std::unique_ptr<Writer>(); }};
}

struct Fixture {
  Runtime runtime = test::make_runtime();
  Pipeline job;
};

}  // namespace

TEST_CASE_FIXTURE(Fixture,
                  "the default budgets hold at any size, and a small job stays in one piece") {
  const auto in = job.input<float>(unread(0));
  job.output(job.map("same", Same{}, in), unwritten());
  Plan plan = runtime.prepare(job);
  for (std::uint64_t bytes = 4_KiB; bytes <= 4096_GiB; bytes *= 8) {
    plan.bind(in, unread(bytes));
    const PlanSummary summary = plan.summary();
    CHECK(summary.device_bytes <= 1_GiB);
    CHECK(summary.pinned_bytes <= 256_MiB);
    CHECK((summary.chunks == 1) == (bytes <= 2_MiB));
  }
}

TEST_CASE_FIXTURE(Fixture, "a partial as large as the default budget leaves room for chunks") {
  const auto out = job.channel<float>();
  job.for_each("copy", reads(job.input<float>(unread(1_GiB))), writes(out),
               accumulates(job.resident<float>(1), std::plus<float>{}, 0.0F, 256_MiB), Copier{});
  job.output(out, unwritten());
  CHECK(*runtime.prepare(job).summary().chunks < 1000);
}

TEST_CASE_FIXTURE(Fixture, "a huge item leaves room for a ring") {
  job.sink("drop",
           reads(job.map("same", Same{}, job.input<float>(unread(1_GiB), {.width = 64_MiB}))),
           [](Chunk&, auto) {});
  CHECK(runtime.prepare(job).summary().pinned_bytes >= 256_MiB + 8_MiB);
}

TEST_CASE_FIXTURE(Fixture, "a slow host stage on little data is shared among the workers") {
  job.host_stage("slow", reads(job.input<float>(unread(40'000))), [](Chunk&, auto) {})
      .cost({.ms = 1});
  CHECK(*runtime.prepare(job).summary().chunks >= 2 * runtime.threads());
}

TEST_CASE_FIXTURE(Fixture, "a summary counts the chunks that a run has, and need not visit each") {
  const auto in = job.input<float>(unread(4096_GiB));
  const auto out = job.output(job.map("same", Same{}, in), unwritten());
  Plan plan = test::make_runtime(0, 3).prepare(job, {.chunk = 16, .ramp = true});
  CHECK(*plan.summary().chunks >= 64_GiB);
  for (std::size_t items = 0; items < 1000; items += 37) {
    std::vector<float> values(items);
    plan.bind(in, values);
    plan.bind(out, values);
    CHECK(plan.summary().chunks == plan.run().chunks);
  }
}

TEST_CASE_FIXTURE(Fixture, "a tiny ring gets small chunks") {
  job.output(job.map("same", Same{}, job.input<float>(unread(256_MiB))), unwritten());
  CHECK(*runtime.prepare(job, {.pinned_memory = 1_KiB}).summary().schedule.chunk <= 64_KiB);
}

TEST_CASE_FIXTURE(Fixture, "a budget costs slots before chunks become mostly halo") {
  const auto out = job.channel<float>({.width = 1024});
  job.for_each("copy",
               reads(job.input<float>(unread(1_GiB), {.width = 1024}), {.before = 64, .after = 64}),
               writes(out), Copier{});
  job.output(out, unwritten());
  CHECK(*runtime.prepare(job, {.device_memory = 1600_KiB}).summary().schedule.chunk >= 128);
}

TEST_CASE_FIXTURE(Fixture, "a large table is staged even where the inputs are small") {
  const auto out = job.channel<float>();
  job.for_each("copy", reads(job.input<float>(unread(4))), writes(out),
               reads(job.resident<float>(1_MiB)), Copier{});
  CHECK(*runtime.prepare(job).summary().schedule.staging);
}

TEST_CASE_FIXTURE(Fixture, "collecting into an input's own vector is refused") {
  std::vector<float> values(10);
  job.output(job.input(std::span(values).subspan(5)), collect(values, "list"));
  test::check_error([&] { runtime.prepare(job); }, {"list overlaps", "its own memory"});
}

TEST_CASE_FIXTURE(Fixture, "rebinding keeps a handle unless its chunks change" *
                               doctest::test_suite("gpu")) {
  int made = 0;
  const auto in = job.input<float>(unread(400));
  const auto handle = job.resource("handle", 1_KiB, [&](const ResourceSetup&) { return ++made; });
  job.stage("use", reads(in), uses(handle), [](Chunk&, auto, int&) {});
  Plan plan = runtime.prepare(job);
  const std::vector<float> same(100), longer(200);
  plan.bind(in, same);
  plan.run();
  CHECK(made == 1);
  plan.bind(in, longer);
  plan.run();
  CHECK(made == 2);
}

TEST_CASE("the runtime's profile decides the automatic schedule") {
  Pipeline job;
  job.output(job.map("same", Same{}, job.input<float>(unread(256_MiB))), unwritten());
  const auto chunks = [&](double gb_s) {
    Profile profile = Profile::named("h200");
    profile.duplex_upload_gb_s = profile.duplex_download_gb_s = {gb_s};
    Runtime runtime({.backend = test::backend(), .profile = profile});
    CHECK(runtime.profile().duplex_upload_gb_s.value == gb_s);
    return *runtime.prepare(job).summary().chunks;
  };
  // On a slow link the fill and the drain cost more, so chunks are smaller.
  CHECK(chunks(3) > 2 * chunks(48));
  test::check_error([&] { chunks(0); }, {"duplex_upload_gb_s", "h200"});
}
