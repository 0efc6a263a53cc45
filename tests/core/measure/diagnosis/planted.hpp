#pragma once

#include <functional>
#include <sstream>

#include <sluice/device/recording.hpp>
#include <sluice/measure/diagnosis.hpp>
#include <sluice/model/simulate.hpp>
#include <sluice/report/diagnosis.hpp>

#include "support/checks.hpp"

namespace sluice::test {

inline Diagnosis diagnose_run(const Device& device, const Profile& profile,
                              const std::function<void()>& run) {
  Recording recording(device);
  run();
  return diagnose(simulate(recording.finish(), profile), profile);
}

inline std::string text(const Diagnosis& diagnosis) {
  std::ostringstream out;
  out << diagnosis;
  return out.str();
}

inline void check_first(const Diagnosis& diagnosis, Cause cause, std::string_view names = "") {
  INFO(text(diagnosis));
  REQUIRE_FALSE(diagnosis.findings.empty());
  CHECK(to_string(diagnosis.findings[0].cause) == to_string(cause));
  CHECK(diagnosis.findings[0].text.find(names) != std::string::npos);
}

/// Checks that the first finding's advice, which gave `mended`, gained about what was predicted.
inline void check_gain(const Diagnosis& planted, const Diagnosis& mended) {
  INFO(text(planted), text(mended));
  const double gain_ms = planted.total_ms - mended.total_ms;
  CHECK(gain_ms > 0.1 * planted.total_ms);
  CHECK(planted.findings.at(0).gain_ms == doctest::Approx(gain_ms).epsilon(0.25).scale(0));
}

}  // namespace sluice::test
