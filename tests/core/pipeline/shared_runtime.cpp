// One runtime under many plans: nested in each other, across a fork, and one after another.

#include <atomic>
#include <latch>
#include <optional>

#include "core/pipeline/common.hpp"
#include "device/pool.hpp"
#include "support/child.hpp"

namespace sluice::test {
namespace {

#ifdef __SANITIZE_THREAD__
constexpr bool may_start_threads_after_fork = false;
#else
constexpr bool may_start_threads_after_fork = true;
#endif

/// Copies `in` to `out` in a host stage, which first calls `also`.
Pipeline copy_on_host(const Ints& in, Ints& out, std::function<void()> also = [] {}) {
  Pipeline job;
  const auto copied = job.channel<int>();
  job.host_stage("copy", reads(job.input(in)), writes(copied),
                 [also](Chunk&, Rows<const int> from, Rows<int> to) {
                   also();
                   std::copy(from.begin(), from.end(), to.begin());
                 });
  job.output(copied, out);
  return job;
}

bool copies_on_host(Runtime& runtime) {
  const Ints in = series(100);
  Ints out(100);
  runtime.run(copy_on_host(in, out), {.chunk = 10});
  return out == in;
}

/// Prepares a plan with one slot of that size on the device, and lets it go.
void prepare_slot_of(Runtime& runtime, std::uint64_t bytes) {
  Pipeline job;
  const auto unread = [] { return std::unique_ptr<Reader>(); };
  const auto values = job.input<char>(Source{.bytes = bytes, .open = unread});
  const auto nothing = [](Chunk&, Rows<const char>) {};
  job.stage("look", reads(values), nothing).on_cpu(nothing);
  runtime.prepare(job, {.layout = Layout::sync});
}

MemoryUse on_device(const Runtime& runtime) { return runtime.device().memory_use(Memory::device); }

}  // namespace

TEST_CASE("a host stage may run jobs on its own runtime, however few the workers") {
  for (const unsigned threads : {1U, 2U}) {
    Runtime runtime({.backend = backend(), .threads = threads});
    const Ints in = series(8);
    Ints out(8);
    std::atomic<int> right = 0;
    const auto nested = [&] { right += copies_on_host(runtime) ? 1 : 0; };
    const auto on_own_thread = [&] { std::thread(nested).join(); };
    const auto twice_nested = [&] {
      Ints own(8);
      runtime.run(copy_on_host(in, own, nested), {.chunk = 8});
    };
    const auto failing = [&] {
      Ints own(8);
      try {
        runtime.run(copy_on_host(in, own, [] { throw Error("inner"); }), {.chunk = 1});
      } catch (const Error&) {
        ++right;
      }
    };
    for (const auto& also :
         std::vector<std::function<void()>>{nested, on_own_thread, twice_nested, failing}) {
      runtime.run(copy_on_host(in, out, also), {.chunk = 1});
      CHECK(right.exchange(0) == 8);
      CHECK(out == in);
    }
  }
}

TEST_CASE("the child of a fork may destroy a runtime, a plan and a run, and the parent goes on") {
  const Ints in = series(100);
  Ints out(100);
  std::latch begun(1);
  std::latch forked(1);
  std::optional<Runtime> idle = make_runtime();
  std::optional<Runtime> busy = make_runtime();
  std::vector<int> collected;
  Pipeline with_own_thread;
  with_own_thread.output(with_own_thread.input(in), collect(collected));
  std::optional<Plan> plan = idle->prepare(with_own_thread);
  plan->run();
  CHECK(copies_on_host(*idle));
  const auto wait_for_fork = [&] {
    begun.count_down();
    forked.wait();
  };
  std::optional<Run> run =
      busy->prepare(copy_on_host(in, out, wait_for_fork), {.chunk = 100}).start();
  begun.wait();

  const std::string said = in_child([&] {
    plan.reset();
    idle.reset();
    busy.reset();
    const Run inherited = std::move(*run);
    inherited.wait();
    return "the run ended";
  });
  CHECK_MESSAGE(said.find("wait for it in the parent") != std::string::npos, said);
  forked.count_down();
  CHECK(run->wait().items == 100);
  CHECK(copies_on_host(*idle));
}

TEST_CASE("on the cpu backend the child of a fork may go on using a runtime" *
          doctest::test_suite("cpu") * doctest::skip(!may_start_threads_after_fork)) {
  Runtime runtime = make_runtime();
  CHECK(copies_on_host(runtime));
  CHECK(in_child([&] { return copies_on_host(runtime) ? "right" : "wrong"; }) == "right");
}

TEST_CASE("ten times as many plans of growing size leave no more memory idle") {
  constexpr std::uint64_t largest = 3_MiB;
  for (const std::uint64_t plans : {30U, 300U}) {
    Runtime runtime = make_runtime();
    for (std::uint64_t i = 1; i <= plans; ++i) prepare_slot_of(runtime, largest * i / plans);
    MESSAGE(plans, " plans: at most ", on_device(runtime).peak_bytes, " bytes");
    CHECK(on_device(runtime).peak_bytes <= 2 * largest);
  }
}

TEST_CASE("a runtime keeps what its latest plans needed, until it is trimmed") {
  Runtime runtime = make_runtime();
  for (int round = 0; round < 20; ++round) {
    for (const std::uint64_t bytes : {4_MiB, 1_MiB, 256_KiB}) prepare_slot_of(runtime, bytes);
  }
  CHECK(on_device(runtime).allocations == 3);

  for (std::size_t i = 0; i <= detail::Pool::remembered_plans; ++i)
    prepare_slot_of(runtime, 256_KiB);
  CHECK(on_device(runtime).bytes == 256_KiB);

  const Ints in = series(100);
  Ints out(100);
  std::optional<Plan> plan = runtime.prepare(copy_on_host(in, out, [] {}));
  runtime.trim();
  plan->run();
  CHECK(out == in);
  plan.reset();
  runtime.trim();
  CHECK(on_device(runtime).bytes == 0);
  CHECK(runtime.device().memory_use(Memory::pinned).bytes == 0);
}

}  // namespace sluice::test
