#include "grader/grade.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ostream>

#include <sluice/device/recording.hpp>
#include <sluice/report/races.hpp>
#include <sluice/report/timeline.hpp>

#include "grader/exercises.hpp"

namespace course {
namespace {

using Kind = sluice::Operation::Kind;

/// Times need a job of a real size, 32 MiB. Orders are tried on one that no chunk count divides.
constexpr std::size_t full_items = std::size_t{1} << 23;
constexpr std::size_t small_items = 10'007;
constexpr std::uint64_t shuffles = 50;

struct Attempt {
  sluice::Trace trace{};
  /// Empty if the result is right.
  std::string wrong{};
  /// What the job's kernel declares in all.
  double operations = 0;
};

Attempt attempt(const Exercise& exercise, Solution solution, std::size_t items,
                std::optional<std::uint64_t> shuffle) {
  const sluice::Device device({.backend = sluice::Backend::cpu, .shuffle = shuffle});
  JobOptions options = exercise.job;
  options.items = items;
  Job job(device, options);
  const double operations = job.cost.operations * static_cast<double>(items);
  sluice::Recording recording(device);
  solution(job);
  // Before `finish`, which would do the waiting that the solution owes.
  sluice::host_access(device, "use of the result after solve()", {sluice::reads(job.h_out)});
  std::string wrong = exercise.verify(job);
  return {recording.finish(), std::move(wrong), operations};
}

/// The host could compute the right result alone, in no simulated time.
Check check_work(const Attempt& full) {
  std::uint64_t up = 0;
  std::uint64_t down = 0;
  std::uint64_t declared = 0;
  double operations = 0;
  for (const auto& operation : full.trace.operations) {
    if (operation.kind == Kind::upload) up += operation.bytes;
    if (operation.kind == Kind::download) down += operation.bytes;
    if (operation.kind != Kind::kernel) continue;
    operations += operation.cost.operations;
    for (const auto& access : operation.accesses) declared += access.bytes;
  }
  constexpr std::uint64_t bytes = full_items * sizeof(Value);
  const char* const missing = up < bytes ? "uploaded"
                              : declared < 2 * bytes || operations < 0.999 * full.operations
                                  ? "given to the kernel, with its accesses and cost"
                              : down < bytes ? "downloaded"
                                             : nullptr;
  if (missing != nullptr) return {"work", false, fmt::format("not every item is {}", missing)};
  return {"work", true, "every item is uploaded, computed and downloaded"};
}

/// From the first use of the data to the last, so that setting up is free.
double busy_ms(const sluice::Trace& trace) {
  sluice::Interval busy{.start = std::numeric_limits<double>::infinity()};
  for (const auto& operation : trace.operations) {
    if (operation.accesses.empty() || &operation == &trace.operations.back()) continue;
    busy = {std::min(busy.start, operation.call.start), std::max(busy.end, operation.time.end)};
  }
  return busy.length();
}

/// The job in one piece, each step after the other.
double in_turn_ms(const Exercise& exercise, const sluice::Profile& profile, double operations) {
  constexpr double bytes = full_items * sizeof(Value);
  const bool staged = exercise.job.input == sluice::Memory::pageable;
  const double ns = (staged ? bytes / profile.thread_copy_gb_s : 0) + bytes / profile.upload_gb_s +
                    operations / profile.giga_operations_s + bytes / profile.download_gb_s;
  return ns / 1e6;
}

void check_overlap(Grade& grade, const Exercise& exercise, const Attempt& full) {
  const auto profile = sluice::Profile::named(exercise.profile);
  grade.trace = simulated(full.trace, profile);
  const double ms = busy_ms(grade.trace);
  grade.speedup = ms > 0 ? in_turn_ms(exercise, profile, full.operations) / ms : 0;
  const bool enough = grade.speedup >= grade.needed;
  grade.checks.push_back(
      {"overlap", enough,
       fmt::format("{:.2f}x the speed of one step after another, and {:.2f}x is needed (simulated "
                   "for {})",
                   grade.speedup, grade.needed, profile.name)});
  if (!enough && ms > 0) grade.findings = sluice::diagnose(grade.trace, profile).findings;
}

}  // namespace

bool Grade::passed() const { return std::ranges::all_of(checks, &Check::passed); }

Grade grade(int number, Solution solution) {
  const Exercise& exercise = find_exercise(number);
  Grade grade{.exercise = number, .needed = exercise.speedup};
  try {
    const Attempt full = attempt(exercise, solution, full_items, {});
    grade.races = sluice::find_races(full.trace);
    int wrong = full.wrong.empty() ? 0 : 1;
    std::string example = full.wrong;
    for (std::uint64_t seed = 0; seed < shuffles; ++seed) {
      const Attempt small = attempt(exercise, solution, small_items, seed);
      if (!small.wrong.empty() && wrong++ == 0) example = small.wrong;
      if (grade.races.empty()) grade.races = sluice::find_races(small.trace);
    }
    grade.checks = {{"result", wrong == 0,
                     wrong == 0 ? fmt::format("right in all {} orders tried", shuffles + 1)
                                : fmt::format("wrong in {} of {} orders; in one, {}", wrong,
                                              shuffles + 1, example)},
                    {"races", grade.races.empty(),
                     grade.races.empty() ? "none" : fmt::format("{} found", grade.races.size())},
                    check_work(full)};
    if (exercise.rule != nullptr) {
      grade.checks.push_back({"rule", exercise.keeps_rule(full.trace), exercise.rule});
    }
    check_overlap(grade, exercise, full);
  } catch (const std::exception& error) {
    grade.checks = {{"result", false, fmt::format("solve() threw: {}", error.what())}};
  }
  return grade;
}

std::ostream& operator<<(std::ostream& out, const Grade& grade) {
  if (grade.trace.times != sluice::Trace::Times::none) out << sluice::Timeline{grade.trace} << '\n';
  if (!grade.races.empty()) out << grade.races << '\n';
  for (const auto& finding : grade.findings) {
    // Its advice is for a schedule of Sluice's, and would give the answer away besides.
    out << "slowed by " << to_string(finding.cause) << ": " << finding.text << "\n\n";
  }
  for (const Check& check : grade.checks) {
    out << fmt::format("  {:<7} {:<8} {}\n", check.passed ? "ok" : "FAILED", check.name,
                       check.detail);
  }
  return out << "Exercise " << grade.exercise
             << (grade.passed() ? " passes.\n"
                                : " does not pass yet. docs/lessons/hints.md has a hint.\n");
}

}  // namespace course
