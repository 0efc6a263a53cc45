// Every call to the backend fails in turn. A hang meets the test's time limit, and the sanitizers
// find a freed buffer that is still in use.

#include <atomic>

#include <sluice/log.hpp>

#include "faults/trial.hpp"
#include "support/backends.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// Gets each call, and whether it is the chosen one.
using Fault = std::function<void(bool chosen)>;
/// Runs the job, and checks how it ended. `reached` tells whether the chosen call has come.
using Judge = std::function<void(const FaultJob&, Trial&, const std::atomic<bool>& reached)>;

/// Whether the job got as far as that call.
bool fail_one(const FaultJob& job, std::string_view kind, int number, const Fault& fault,
              const Judge& judge) {
  INFO(job.name, ": call ", number, " of ", kind);
  std::atomic<int> calls = 0;
  std::atomic<bool> reached = false;
  const auto devices = open_wrapped(
      {.backend = backend(), .devices = std::vector<int>(static_cast<std::size_t>(job.devices))},
      [&](const Call& call) {
        const bool chosen = call.name == kind && calls++ == number;
        if (chosen) reached = true;
        if (reached) fault(chosen);
        return true;
      });
  {
    Trial trial{Runtime(devices, 2)};
    judge(job, trial, reached);
  }
  for (const Memory memory : {Memory::device, Memory::pinned, Memory::pageable})
    CHECK(devices[0].memory_use(memory).bytes == 0);
  return reached;
}

void fail_each(const std::vector<std::string_view>& kinds, const Fault& fault, const Judge& judge) {
  for (const std::string_view kind : kinds) {
    int failed = 0;
    for (const FaultJob& job : fault_jobs()) {
      // A device is polled for as long as it takes, so there is no last such call.
      for (int number = 0; kind != "done" || number < 8; ++number, ++failed) {
        if (!fail_one(job, kind, number, fault, judge)) break;
      }
    }
    CHECK_MESSAGE(failed > 0, "no job makes a call of ", kind);
  }
}

const std::vector<std::string_view> every_kind{
    "allocate", "pin",    "create stream", "create event", "copy",
    "launch",   "record", "wait",          "done",         "synchronize"};

}  // namespace

TEST_CASE("a failed call gives its error once, leaks nothing, and leaves the plan working") {
  fail_each(
      every_kind,
      [](bool chosen) {
        if (chosen) throw DeviceError("planted");
      },
      [](const FaultJob& job, Trial& trial, const std::atomic<bool>& reached) {
        job.run(trial);
        CHECK(trial.errors == (reached ? 1 : 0));
      });
}

TEST_CASE("refused memory is done without, or reported") {
  // Each smaller ring would warn.
  set_log_level(LogLevel::off);
  fail_each(
      {"allocate", "pin"},
      [](bool chosen) {
        if (chosen) throw OutOfMemory("planted");
      },
      [](const FaultJob& job, Trial& trial, const std::atomic<bool>& reached) {
        job.run(trial);
        CHECK(trial.errors <= (reached ? 1 : 0));
      });
}

// On a GPU, trap.cu loses a real device.
TEST_CASE("after a sticky error, every step says that the device is lost" *
          doctest::test_suite("cpu")) {
  fail_each(
      every_kind, [](bool) { throw DeviceLost("planted"); },
      [](const FaultJob& job, Trial& trial, const std::atomic<bool>& reached) {
        bool lost = false;
        try {
          job.run(trial);
        } catch (const DeviceLost&) {
          lost = true;
        }
        CHECK(lost == reached);
        CHECK(trial.errors == (reached ? 1 : 0));
      });
}
