#include <sluice/report/diagnosis.hpp>

#include <fmt/format.h>

#include <ostream>

#include "report/escape.hpp"
#include "report/text.hpp"

namespace sluice {
namespace {

std::string ms(double value) { return report::digits(value) + " ms"; }

void print_engines(std::ostream& out, const Diagnosis& diagnosis) {
  const auto& engines = diagnosis.engines;
  const bool several = engines.front().device != engines.back().device;
  for (std::size_t i = 0; i < engines.size(); ++i) {
    if (i > 0 && engines[i].device == engines[i - 1].device) {
      out << ", ";
    } else {
      out << (several ? fmt::format("\nbusy on device {}: ", engines[i].device) : "\nbusy: ");
    }
    out << fmt::format("{} {:.0f}%", engines[i].name,
                       100 * engines[i].busy_ms / diagnosis.total_ms);
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Finding& finding) {
  out << fmt::format("{}, {}: {}\n   fix: {}\n", to_string(finding.cause), ms(finding.cost_ms),
                     report::printable(finding.text), finding.advice);
  if (finding.gain_ms < 0.01 * finding.cost_ms) return out;
  return out << fmt::format("   the model predicts a gain of {}\n", ms(finding.gain_ms));
}

std::ostream& operator<<(std::ostream& out, const Diagnosis& diagnosis) {
  out << fmt::format("{} {}", ms(diagnosis.total_ms),
                     diagnosis.simulated ? "simulated" : "measured");
  if (diagnosis.floor_ms > 0) {
    out << fmt::format(", {:.2f}x the floor of {}", diagnosis.total_ms / diagnosis.floor_ms,
                       ms(diagnosis.floor_ms));
  }
  if (!diagnosis.engines.empty() && diagnosis.total_ms > 0) print_engines(out, diagnosis);
  out << '\n';
  if (diagnosis.dropped > 0) {
    out << fmt::format("the trace was full: {} later operations are not counted\n",
                       diagnosis.dropped);
  }
  if (diagnosis.dominant_engine) {
    out << fmt::format("the {} engine dominates, so overlap cannot help much: at most {:.2f}x\n",
                       *diagnosis.dominant_engine, diagnosis.best_speedup);
  }
  if (diagnosis.turns_ms > 0) {
    out << fmt::format(
        "its runs take turns, which adds {} to the floor: the copies of one cannot hide behind the "
        "kernels of another\n",
        ms(diagnosis.turns_ms));
  }
  if (diagnosis.findings.empty()) return out << "no findings\n";
  int number = 0;
  for (const Finding& finding : diagnosis.findings) out << ++number << ". " << finding;
  return out << fmt::format("other causes: {}\n", ms(diagnosis.other_ms));
}

}  // namespace sluice
