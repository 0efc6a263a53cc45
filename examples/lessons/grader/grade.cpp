#include "grader/grade.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>
#include <sluice/units.hpp>

#include "grader/child.hpp"
#include "grader/judge.hpp"
#include "kit/tasks.hpp"

namespace course {
namespace {

using Json = nlohmann::ordered_json;

/// Most orders are tried on a small job, whose size no count of chunks divides. A solution may not
/// cut that up at all, so a few are tried on a job that is this much longer than the timed one.
constexpr std::size_t small_items = 10'007;
constexpr std::uint64_t small_shuffles = 50;
constexpr std::uint64_t large_shuffles = 2;

/// A failed check after which no other can be made.
struct Stop {
  const char* check;
  std::string detail;
};

Json check(const char* name, bool passed, const std::string& detail) {
  return {{"name", name}, {"passed", passed}, {"detail", detail}};
}

Form load(int number, const Source& source) {
  const ChildOutcome outcome = in_child(source, true, [&]() -> std::string {
    try {
      return form_of(source) == Form::plain_cuda ? "plain" : "sluice";
    } catch (const sluice::InputError& error) {
      return error.what();
    }
  });
  if (!outcome.result) throw Stop{"finishes", outcome.ending};
  if (outcome.result != "plain" && outcome.result != "sluice")
    throw Stop{"compiles", *outcome.result};
  const Form form = outcome.result == "plain" ? Form::plain_cuda : Form::sluice;
  if (find_exercise(number, form) != nullptr) return form;
  throw Stop{"compiles",
             fmt::format("exercise {} is not written {}; begin from its starter", number,
                         form == Form::plain_cuda ? "in plain CUDA" : "with Sluice's classes")};
}

Judgement run(const Source& source, Form form, const Exercise& exercise,
              const AttemptOptions& options) {
  const ChildOutcome outcome = in_child(source, options.shuffle.has_value(), [&] {
    const nlohmann::json judgement =
        judge(attempt(source, form, exercise, options), exercise, options);
    return judgement.dump(-1, ' ', false, Json::error_handler_t::replace);
  });
  const std::string size = fmt::format(" (with {} items)", options.items);
  if (!outcome.failed_call.empty()) throw Stop{"calls", outcome.failed_call + size};
  if (!outcome.result) throw Stop{outcome.threw ? "result" : "finishes", outcome.ending + size};
  return nlohmann::json::parse(*outcome.result);
}

Json check_result(const std::vector<Judgement>& runs) {
  const auto is_wrong = [](const Judgement& run) { return !run.wrong.empty(); };
  const auto first = std::ranges::find_if(runs, is_wrong);
  if (first == runs.end())
    return check("result", true, fmt::format("right in all {} orders tried", runs.size()));
  return check("result", false,
               fmt::format("wrong in {} of {} orders; in one, {}",
                           std::ranges::count_if(runs, is_wrong), runs.size(), first->wrong));
}

Json check_rules(const Exercise& exercise, const Judgement& timed) {
  std::vector<std::string> texts = timed.broken_rules;
  if (texts.empty()) {
    for (const Rule& rule : exercise.rules) texts.emplace_back(rule.text);
  }
  return check("rule", timed.broken_rules.empty(), fmt::format("{}", fmt::join(texts, "; ")));
}

Json run_and_check(const Source& source, Form form, const Exercise& exercise) {
  // The run that is shown is the first that is too slow, or else the last.
  std::vector<Judgement> runs;
  std::vector<std::string> speedups;
  std::size_t shown = 0;
  for (const auto& [needed, items] : exercise.goals) {
    const Judgement& timed = runs.emplace_back(run(source, form, exercise, {.items = items}));
    const std::string size = exercise.goals.size() > 1
                                 ? "at " + sluice::format_size(items * sizeof(unsigned)) + ", "
                                 : "";
    speedups.push_back(
        fmt::format("{}{:.2f}x the speed of one step after another, and {:.2f}x is needed", size,
                    timed.speedup, needed));
    if (runs[shown].speedup >= exercise.goals[shown].speedup) shown = runs.size() - 1;
  }
  const auto has_races = [](const Judgement& one) { return one.races > 0; };
  const auto shuffle = [&](std::size_t items, std::uint64_t seeds) {
    for (std::uint64_t seed = 0; seed < seeds; ++seed)
      runs.push_back(
          run(source, form, exercise, {items, seed, std::ranges::none_of(runs, has_races)}));
  };
  shuffle(small_items, small_shuffles);
  for (const Goal& goal : exercise.goals) shuffle(goal.items + small_items, large_shuffles);

  const Judgement& timed = runs[shown];
  const auto found = std::ranges::find_if(runs, has_races);
  const Judgement& racing = found != runs.end() ? *found : timed;
  const double needed = exercise.goals[shown].speedup;
  const bool fast = timed.speedup >= needed;
  Json checks{check_result(runs),
              check("races", racing.races == 0,
                    racing.races == 0 ? "none" : fmt::format("{} found", racing.races)),
              check("work", timed.missing_work.empty(),
                    timed.missing_work.empty() ? "every item is uploaded, computed and downloaded"
                                               : timed.missing_work)};
  if (!exercise.rules.empty()) checks.push_back(check_rules(exercise, timed));
  checks.push_back(
      check("overlap", fast,
            fmt::format("{} (simulated for {})", fmt::join(speedups, "; "), exercise.profile)));
  return {
      {"checks", checks},
      {"simulated_speedup", timed.speedup},
      {"needed_speedup", needed},
      {"race_report", racing.race_report},
      {"findings", fast || !exercise.shows_why_slow ? std::vector<std::string>() : timed.findings},
      {"timeline", timed.timeline}};
}

}  // namespace

Json grade(int exercise, const Source& source) {
  const bool is_plain = find_exercise(exercise, Form::plain_cuda) != nullptr;
  if (is_plain ? kit::find_task(exercise) == nullptr
               : find_exercise(exercise, Form::sluice) == nullptr) {
    throw sluice::InputError(
        fmt::format("exercise {} has no row in {}; docs/lessons/teaching.md says how to add one",
                    exercise, is_plain ? "kit/tasks.cpp" : "grader/exercises.cpp"));
  }
  try {
    const Form form = load(exercise, source);
    return run_and_check(source, form, *find_exercise(exercise, form));
  } catch (const Stop& stop) {
    return {{"checks", Json::array({check(stop.check, false, stop.detail)})}};
  }
}

}  // namespace course
