#include <sluice/report/diagnosis.hpp>

#include <fmt/format.h>

#include <ostream>

#include "report/escape.hpp"
#include "report/findings.hpp"
#include "report/text.hpp"

namespace sluice {

std::ostream& operator<<(std::ostream& out, const Finding& finding) {
  const Page::Finding words = report::words_of(finding);
  out << fmt::format("{}, {}: {}\n   {}\n", words.title, report::with_ms(finding.cost_ms),
                     report::printable(words.text), report::printable(words.advice));
  return words.gain.empty() ? out : out << "   " << words.gain << '\n';
}

std::ostream& operator<<(std::ostream& out, const Diagnosis& diagnosis) {
  for (const std::string& line : report::summary_of(diagnosis)) out << line << '\n';
  if (diagnosis.findings.empty()) return out;
  int number = 0;
  for (const Finding& finding : diagnosis.findings) out << ++number << ". " << finding;
  return out << "other causes: " << report::with_ms(diagnosis.other_ms) << '\n';
}

}  // namespace sluice
