// What a plan says of its schedule is true of that schedule.

#include "core/pipeline/common.hpp"

namespace sluice::test {
namespace {

struct Planned {
  std::uint64_t items;
  std::uint64_t item_bytes = 1;
  Schedule schedule{};
  std::uint64_t halo = 0;
  std::uint64_t granule = 1;
};

/// Of a job from a reader to a writer, neither of which is ever opened.
PlanSummary summary_of(const Planned& planned) {
  Pipeline job;
  const Source source{.bytes = planned.items * planned.item_bytes,
                      .open = [] { return std::unique_ptr<Reader>(); }};
  const auto in = job.input<char>(source, {.width = planned.item_bytes});
  const auto out = job.channel<char>({.width = planned.item_bytes});
  const auto nothing = [](Chunk&, Rows<const char>, Rows<char>) {};
  job.stage("work", reads(in, {.before = planned.halo}), writes(out), nothing)
      .on_cpu(nothing)
      .granule(planned.granule);
  job.output(out, Sink{.open = [] { return std::unique_ptr<Writer>(); }});
  return make_runtime().prepare(job, planned.schedule).summary();
}

}  // namespace

TEST_CASE("the reason names what really settled the chunks and the layout") {
  const auto check = [](const Planned& planned, const std::string& reason) {
    CHECK(summary_of(planned).reason == reason);
  };
  const std::string alone = "; one chunk leaves nothing to overlap";
  const std::string engines = "; a stream per engine lets uploads, kernels and downloads overlap";
  check({1000}, "the job is too small to gain from chunks" + alone);
  check({1, 40_MiB}, "a chunk cannot be smaller than one item" + alone);
  check({.items = 40, .item_bytes = 1_MiB, .granule = 40},
        "a chunk cannot be smaller than the stages' granule" + alone);
  check({.items = 40, .item_bytes = 1_MiB, .halo = 40},
        "smaller chunks would spend much of their work on the halo" + engines);
  check({40_MiB, 1, {.chunk = 40_MiB}}, "the chunk size is as asked" + alone);
  check({40_MiB},
        "this chunk size balances the fill and the drain against the cost of each chunk" + engines);
  check({40_MiB, 1, {.device_memory = 1_MiB}},
        "chunks are as large as the budgets allow" + engines);
  check({40_MiB, 1, {.chunk = 1_MiB, .depth = 1}},
        "the chunk size is as asked; a depth of 1, as asked, leaves little to overlap");
  check({40, 1_MiB, {.device_memory = 3_MiB}},
        "chunks are as large as the budgets allow; the budgets allow only one slot, which leaves "
        "little to overlap");
  check({40_MiB, 1, {.chunk = 1_MiB, .layout = Layout::depth_first}},
        "the chunk size is as asked; the layout is as asked");
  check({40_MiB, 1, {.layout = Layout::sync}},
        "the job is taken whole; nothing overlaps under the sync layout, as asked");
}

TEST_CASE("a task graph has a reason too") {
  CHECK(make_runtime().prepare(TaskGraph()).summary().reason.starts_with("a stream per engine"));
}

}  // namespace sluice::test
