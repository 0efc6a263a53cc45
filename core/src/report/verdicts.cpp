#include "report/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/report/plan.hpp>

#include "report/findings.hpp"
#include "report/text.hpp"

namespace sluice::report {
namespace {

/// A smaller difference is not worth a change of schedule, however sure it is.
constexpr double least_worthwhile_speedup = 1.02;
/// Pinning takes time and code of its own, so it is advised only for a larger gain.
constexpr double least_speedup_from_pinning = 1.1;

/// Whether `faster` beats `slower` by a margin that is worth having, and that noise does not
/// explain.
bool clearly_beats(const Timing& faster, const Timing& slower) {
  if (faster.median_ms <= 0 || slower.median_ms < least_worthwhile_speedup * faster.median_ms)
    return false;
  const bool paired =
      !faster.samples_ms.empty() && faster.samples_ms.size() == slower.samples_ms.size();
  const Ratio speedup = paired ? ratio_of_pairs(slower.samples_ms, faster.samples_ms) : Ratio{};
  // With too few rounds for an interval, every run of one must beat every run of the other.
  return speedup.interval ? speedup.interval->low > 1 : faster.max_ms < slower.min_ms;
}

/// For a comparison whose last row has no finding, and so needs no other schedule.
std::string verdict_on_a_good_schedule(const Comparison& comparison) {
  const Comparison::Row& overlap = comparison.rows.back();
  const double ms = overlap.time.median_ms;
  const std::string result = fmt::format("{} takes {}, {:.2f}x the floor", overlap.name,
                                         with_ms(ms), ms / comparison.floor.time.median_ms);
  const Timing& pageable = comparison.row("overlap-pageable").time;
  if (comparison.row("overlap-pageable").packed() && clearly_beats(pageable, overlap.time)) {
    return fmt::format(
        "Leave the data in ordinary memory, from which it is packed: overlap-pageable takes {}, "
        "and {}.",
        with_ms(pageable.median_ms), result);
  }
  if (pageable.median_ms < least_speedup_from_pinning * ms ||
      !clearly_beats(overlap.time, pageable))
    return fmt::format("Nothing needs to change: {}.", result);
  return fmt::format(
      "Keep the data in pinned memory if you can, and change nothing else: {}, and "
      "overlap-pageable takes {}.",
      result, with_ms(pageable.median_ms));
}

}  // namespace

std::string verdict_of(const Comparison& comparison) {
  const auto wrong = std::ranges::find_if_not(comparison.rows, &Comparison::Row::verified);
  if (wrong != comparison.rows.end())
    return fmt::format("Correct the job before you time it: {} gives a wrong result.", wrong->name);

  const Comparison::Row& overlap = comparison.rows.back();
  const Comparison::Row& sync =
      comparison.row(comparison.overlap_speedup ? "sync-pinned" : "sync-pageable");
  const Diagnosis& diagnosis = comparison.diagnosis;
  const Finding* const cure = best_cure(diagnosis);
  // Where one cure wins back most of a slowdown, the schedule is at fault, and not overlap itself.
  const double slowdown_ms = overlap.time.median_ms - sync.time.median_ms;
  const bool curable = cure != nullptr && cure->gain_ms > slowdown_ms / 2;
  if (clearly_beats(sync.time, overlap.time) && !curable) {
    return fmt::format(
        "Run this job without overlap (Layout::sync, --schedule sync): {} takes {}, and {} only "
        "{}.",
        overlap.name, with_ms(overlap.time.median_ms), sync.name, with_ms(sync.time.median_ms));
  }
  return is_near_floor(diagnosis) && comparison.floor.time.median_ms > 0
             ? verdict_on_a_good_schedule(comparison)
             : verdict_of(diagnosis);
}

std::string verdict_of(const Sweep& sweep) {
  if (!sweep.verified())
    return "Correct the job before you tune it: some schedules give a wrong result.";
  const Sweep::Point& best = sweep.best();
  if (!best.time) return "Raise the budgets: every schedule was refused.";
  const std::optional<Timing>& automatic = sweep.automatic.time;
  if (automatic && !clearly_beats(*best.time, *automatic)) {
    return fmt::format(
        "Nothing needs to change: the automatic schedule takes {}, and no other is clearly faster.",
        with_ms(automatic->median_ms));
  }
  return fmt::format(
      "Change the schedule to \"{}\", which --save-schedule writes: it takes {}, and the automatic "
      "schedule {}.",
      text_of(best.schedule), with_ms(best.time->median_ms),
      automatic ? with_ms(automatic->median_ms) : "was refused");
}

std::string packing_in_words(const Comparison::Row& row, const Comparison& comparison) {
  const char* const outcome = row.upload_bytes > row.unpacked_upload_bytes
                                  ? "the data does not shrink, so leave packing off"
                              : row.time.median_ms < comparison.floor.link_ms
                                  ? "it beats the link by that, and not by overlap"
                                  : "what that gains is no gain from overlap";
  return fmt::format("{} sent {} for {}; {}", row.name, format_size(row.upload_bytes),
                     format_size(row.unpacked_upload_bytes), outcome);
}

std::string speedup_in_words(const Ratio& speedup, std::string_view from, std::string_view to) {
  // What rounds to 1.00x is no slowdown.
  const bool slower = speedup.median > 0 && 1 / speedup.median >= 1.005;
  std::string text = slower ? fmt::format("none, a slowdown: {} takes {:.2f}x as long as {}", to,
                                          1 / speedup.median, from)
                            : fmt::format("{} is {:.2f}x as fast as {}", to, speedup.median, from);
  if (!speedup.interval) return text;
  const auto [low, high] = *speedup.interval;
  return fmt::format("{} (95%: {:.2f} to {:.2f})", text, slower ? 1 / high : low,
                     slower ? 1 / low : high);
}

}  // namespace sluice::report
