#include "report/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/text.hpp"

namespace sluice::report {
namespace {

/// A run this many times its floor is not called good, even if no one cause stands out.
constexpr double far_from_floor = 1.25;

/// A smaller gain is only the model's rounding.
bool has_gain(const Finding& finding) {
  return finding.gain_ms > 0 && finding.gain_ms >= 0.01 * finding.cost_ms;
}

/// The finding's advice in a few words, which name no option of Sluice's and no call of CUDA's.
std::string_view cure_of(Cause cause) {
  switch (cause) {
    case Cause::fill_and_drain:
      return "Give each run more data";
    case Cause::chunks_too_small:
      return "Work in fewer, larger chunks";
    case Cause::chunks_too_large:
      return "Work in more, smaller chunks";
    case Cause::too_few_slots:
      return "Keep more chunks in flight";
    case Cause::slow_staging:
    case Cause::pageable_copies:
      return "Pin the host memory";
    case Cause::slow_source:
      return "Make the source faster";
    case Cause::slow_sink:
      return "Make the sink faster";
    case Cause::slow_host_stage:
      return "Speed up the work on the host";
    case Cause::blocked_host:
      return "Take the call that blocks the host out of the loop";
    case Cause::default_stream:
      return "Move the work off the default stream";
    case Cause::issue_order:
      return "Issue the work in another order";
    case Cause::serial_stage:
      return "Shorten the stage that carries state";
    case Cause::uploaded_again:
      return "Keep the unchanged input on the device";
    case Cause::one_stream:
      return "Spread the work over several streams";
    case Cause::host_computes:
      return "Give the device its next work before the host computes";
  }
  return "Follow the advice below";
}

std::string gain_of(const Finding& finding) {
  std::string text;
  if (has_gain(finding)) text = "the model predicts a gain of " + with_ms(finding.gain_ms);
  if (finding.setup_ms <= 0) return text;
  text +=
      fmt::format("{}the fix costs {} once", text.empty() ? "" : "; ", with_ms(finding.setup_ms));
  if (finding.setup_ms > finding.gain_ms) return text + ", so it does not pay in this run";
  return text + ", which the gain leaves out";
}

/// "busy: upload 90%, compute 45%", with a line for each device.
void add_engines(std::vector<std::string>& lines, const Diagnosis& diagnosis) {
  const auto& engines = diagnosis.engines;
  const bool several = engines.front().device != engines.back().device;
  for (std::size_t i = 0; i < engines.size(); ++i) {
    if (i > 0 && engines[i].device == engines[i - 1].device) {
      lines.back() += ", ";
    } else {
      lines.push_back(several ? fmt::format("busy on device {}: ", engines[i].device) : "busy: ");
    }
    lines.back() +=
        fmt::format("{} {:.0f}%", engines[i].name, 100 * engines[i].busy_ms / diagnosis.total_ms);
  }
}

std::string verdict_without_findings(const Diagnosis& diagnosis) {
  if (diagnosis.engines.empty() || diagnosis.floor_ms <= 0)
    return "Nothing needs to change: there are no copies or kernels to overlap.";
  return fmt::format(
      "{} the run takes {}, {:.2f}x its floor, the least time that its copies and kernels allow.",
      is_near_floor(diagnosis) ? "Nothing needs to change:" : "No one cause stands out, though",
      with_ms(diagnosis.total_ms), diagnosis.total_ms / diagnosis.floor_ms);
}

}  // namespace

double net_gain_ms(const Finding& finding) {
  return has_gain(finding) ? finding.gain_ms - finding.setup_ms : 0;
}

const Finding* best_cure(const Diagnosis& diagnosis) {
  const auto best = std::ranges::max_element(diagnosis.findings, {}, net_gain_ms);
  return best != diagnosis.findings.end() && net_gain_ms(*best) > 0 ? &*best : nullptr;
}

bool is_near_floor(const Diagnosis& diagnosis) {
  return diagnosis.findings.empty() &&
         diagnosis.total_ms <= far_from_floor * (diagnosis.floor_ms + diagnosis.turns_ms);
}

std::string verdict_of(const Diagnosis& diagnosis) {
  const auto& findings = diagnosis.findings;
  if (findings.empty()) return verdict_without_findings(diagnosis);
  if (const Finding* const best = best_cure(diagnosis)) {
    return fmt::format(
        "{}{}: the model predicts that this saves {} of the run's {}{}.", cure_of(best->cause),
        best->where.empty() ? "" : " (" + best->where + ')', with_ms(best->gain_ms),
        with_ms(diagnosis.total_ms),
        best->setup_ms > 0 ? fmt::format(", and costs {} once", with_ms(best->setup_ms)) : "");
  }
  if (const auto dear = std::ranges::find_if(findings, has_gain); dear != findings.end()) {
    return fmt::format(
        "No change pays in this run: the fix for \"{}\" would save {}, but costs {} once.",
        to_string(dear->cause), with_ms(dear->gain_ms), with_ms(dear->setup_ms));
  }
  if (findings.size() == 1 && findings.front().cause == Cause::fill_and_drain) {
    return fmt::format("Nothing needs to change: at {}, the run is too short for more overlap.",
                       with_ms(diagnosis.total_ms));
  }
  return fmt::format(
      "The model predicts no gain from any one change, though the run loses {} of its {} to "
      "\"{}\".",
      with_ms(findings.front().cost_ms), with_ms(diagnosis.total_ms),
      to_string(findings.front().cause));
}

std::vector<std::string> summary_of(const Diagnosis& diagnosis) {
  std::vector<std::string> lines{with_ms(diagnosis.total_ms) +
                                 (diagnosis.simulated ? " simulated" : " measured")};
  if (diagnosis.floor_ms > 0) {
    lines.back() +=
        fmt::format(", {:.2f}x the floor of {}", diagnosis.total_ms / diagnosis.floor_ms,
                    with_ms(diagnosis.floor_ms));
  }
  if (!diagnosis.engines.empty() && diagnosis.total_ms > 0) add_engines(lines, diagnosis);
  if (diagnosis.dropped > 0) {
    lines.push_back(
        fmt::format("the trace was full: {} later operations are not counted", diagnosis.dropped));
  }
  if (diagnosis.dominant_engine) {
    lines.push_back(
        fmt::format("the {} engine dominates, so overlap cannot help much: at most {:.2f}x",
                    *diagnosis.dominant_engine, diagnosis.best_speedup));
  }
  if (diagnosis.turns_ms > 0) {
    lines.push_back(fmt::format(
        "its runs take turns, which adds {} to the floor: the copies of one cannot hide behind the "
        "kernels of another",
        with_ms(diagnosis.turns_ms)));
  }
  if (diagnosis.findings.empty()) lines.emplace_back("no findings");
  return lines;
}

Page::Finding words_of(const Finding& finding) {
  return {.text = finding.text,
          .cost_ms = finding.cost_ms,
          .advice = "fix: " + finding.advice,
          .title = std::string(to_string(finding.cause)),
          .gain = gain_of(finding)};
}

std::vector<Page::Finding> findings_of(const Diagnosis& diagnosis) {
  std::vector<Page::Finding> findings(diagnosis.findings.size());
  std::ranges::transform(diagnosis.findings, findings.begin(), words_of);
  return findings;
}

}  // namespace sluice::report
