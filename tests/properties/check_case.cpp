#include <algorithm>
#include <sstream>

#include <sluice/device/recording.hpp>
#include <sluice/report/races.hpp>

#include "properties/random_job.hpp"
#include "support/backends.hpp"
#include "support/link_bytes.hpp"

namespace sluice::test {
namespace {

Schedule random_schedule(Choices& choose, std::uint64_t items) {
  Schedule schedule;
  // A long job keeps to few chunks, for the test's sake.
  const bool is_long = items > 200;
  if (!choose.one_in(5))
    schedule.chunk = is_long ? items / choose.between(1, 12) : choose.between(1, 40);
  if (!choose.one_in(4)) schedule.depth = choose.between(1, 5);
  using enum Layout;
  if (!choose.one_in(6))
    schedule.layout = choose.among({sync, engines, depth_first, breadth_first, zero_copy});
  const Layout layout = schedule.layout.value_or(depth_first);
  if ((layout == depth_first || layout == breadth_first) && choose.one_in(2))
    schedule.streams = choose.between(1, 5);
  if (choose.one_in(2)) schedule.staging = choose.one_in(2);
  if (choose.one_in(3)) schedule.ramp = choose.one_in(2);
  if (choose.one_in(3)) schedule.steps_per_pass = choose.between(1, 6);
  if (choose.one_in(3)) schedule.kept_chunk = choose.between(1, 200);
  for (auto* budget : {&schedule.device_memory, &schedule.pinned_memory}) {
    if (choose.one_in(2))
      *budget = (is_long ? 1_MiB : 0) + choose.among({16U, 2U}) * choose.below(4096);
  }
  return schedule;
}

/// A refusal names the size needed, so raising the budget to exactly that must be enough.
Plan prepare_within(Runtime& runtime, const Pipeline& job, Schedule& schedule) {
  for (const std::string kind : {"device", "pinned"}) {
    try {
      return runtime.prepare(job, schedule);
    } catch (const InputError& error) {
      const std::string message = error.what();
      const auto end = message.find(" bytes) of ");
      if (end == std::string::npos) throw;
      if (message.find("of " + kind + " memory") == std::string::npos) continue;
      (kind == "device" ? schedule.device_memory : schedule.pinned_memory) =
          std::stoull(message.substr(message.rfind('(', end) + 1));
    }
  }
  return runtime.prepare(job, schedule);
}

/// How far the use of one kind of memory has risen at most since this was made.
class Rise {
 public:
  Rise(Device device, Memory memory)
      : device_(std::move(device)), memory_(memory), before_(device_.memory_use(memory)) {}

  std::uint64_t bytes() const {
    const std::uint64_t peak = device_.memory_use(memory_).peak_bytes;
    return peak > before_.peak_bytes ? peak - before_.bytes : 0;
  }

 private:
  Device device_;
  Memory memory_;
  MemoryUse before_;
};

std::string run_case(Runtime& runtime, RandomJob& job, Schedule& schedule,
                     std::multiset<std::string>& seen) {
  const Rise on_device(runtime.device(), Memory::device);
  const Rise pinned(runtime.device(), Memory::pinned);
  Plan plan = prepare_within(runtime, job.pipeline(), schedule);

  // Only a run that is not recorded batches its copies or launches a graph. It builds the graph at
  // the earliest in the third run here, and in the fourth has it already.
  for (int run = 1; run <= (schedule.cuda_graph == true ? 5 : 3); ++run) {
    const std::string when = "in run " + std::to_string(run) + ", ";
    job.reset();
    std::optional<Recording> recording;
    if (run <= 2) recording.emplace(runtime.device());
    const Result result = plan.run();
    const Trace trace = recording ? recording->finish() : Trace{};
    const auto races = find_races(trace);
    if (!races.empty()) return (std::ostringstream() << when << races.front()).str();
    if (result.cuda_graph && run == 5) {
      for (const std::string& feature : job.features()) seen.insert(feature + " in a CUDA Graph");
    }
    if (was_packed(trace)) seen.insert("packing");

    const PlanSummary summary = plan.summary();
    if (summary.passes > 1) seen.insert("several passes");
    const auto within = [](std::uint64_t promised, std::optional<Count> budget) {
      return std::min<std::uint64_t>(promised, budget.value_or(1_GiB));
    };
    // A kept table goes to every device, also to one that gets no chunk.
    const std::uint64_t devices = summary.kept.empty() ? summary.devices : runtime.devices().size();
    if (on_device.bytes() >
        devices * (within(summary.device_bytes, schedule.device_memory) + job.kept_budgets()))
      return when + "it took " + std::to_string(on_device.bytes()) + " bytes of device memory";
    if ((run == 1 || !job.fetches()) &&
        pinned.bytes() > within(summary.pinned_bytes, schedule.pinned_memory))
      return when + "it pinned " + std::to_string(pinned.bytes()) + " bytes, with this plan:\n" +
             (std::ostringstream() << summary).str();

    if (const std::string fault = job.fault(); !fault.empty()) return when + fault;
    if (result.items != job.items())
      return "the result counts " + std::to_string(result.items) + " items";
  }
  return {};
}

}  // namespace

std::string check_case(std::span<const std::uint16_t> numbers, std::multiset<std::string>& seen) {
  Choices choose(numbers);
  const std::uint64_t items = choose.below(choose.among({4U, 30U, 30U, 120U, 120U, 120U, 3000U}));
  const int devices = choose.among({1, 1, 1, 2, 3, 4});
  const std::uint64_t seed = choose.below(1000);
  Schedule schedule = random_schedule(choose, items);
  const bool direct = devices == 1 && choose.one_in(3);
  if (direct) schedule.cuda_graph = true;
  if (choose.one_in(2)) schedule.pack = true;
  Runtime runtime = make_runtime(seed, devices);
  RandomJob job(choose, runtime, items, direct);
  seen.insert(job.features().begin(), job.features().end());

  std::string fault;
  try {
    fault = run_case(runtime, job, schedule, seen);
  } catch (const Error& error) {
    fault = error.what();
  }
  if (fault.empty()) return {};
  std::ostringstream text;
  text << fault << '\n' << job.items() << " items, " << devices << " devices, seed " << seed;
  for (const std::string& feature : job.features()) text << ", " << feature;
  text << '\n';
  write_json(text, schedule);
  return text.str();
}

}  // namespace sluice::test
