#include "report/findings.hpp"

#include <sluice/report/diagnosis.hpp>

#include "core/report/results.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;

TEST_CASE("a verdict names the cure that gains the most, and none of Sluice's options") {
  const Finding dearer{.cause = Cause::default_stream, .cost_ms = 17, .gain_ms = 3};
  CHECK(report::verdict_of(diagnosis_of(40, {dearer, pageable_finding()})) ==
        "Pin the host memory (blur.cu:41): the model predicts that this saves 12.0 ms of the run's "
        "40.0 ms.");
}

TEST_CASE("with no cure, a verdict says whether the run is good") {
  CHECK(report::verdict_of(diagnosis_of(8.4))
            .starts_with("Nothing needs to change: the run takes 8.40 ms, 1.05x its floor"));
  CHECK(report::verdict_of(diagnosis_of(16)).starts_with("No one cause stands out"));
  CHECK(report::verdict_of(diagnosis_of(16, {{.cause = Cause::fill_and_drain, .cost_ms = 8}}))
            .ends_with("too short for more overlap."));
  CHECK(report::verdict_of(Diagnosis{}).ends_with("no copies or kernels to overlap."));
  CHECK(report::verdict_of(diagnosis_of(40, {{.cause = Cause::slow_source, .cost_ms = 30}}))
            .ends_with("loses 30.0 ms of its 40.0 ms to \"slow source\"."));
}

TEST_CASE("the terminal and the page say what a cure costs once, and whether it pays") {
  Finding finding = pageable_finding();
  const auto gain = [&] {
    const std::string words = report::findings_of(diagnosis_of(40, {finding})).at(0).gain;
    CHECK(written([&](auto& out) { out << finding; }).ends_with("   " + words + '\n'));
    return words;
  };
  CHECK(gain() == "the model predicts a gain of 12.0 ms");

  finding.setup_ms = 5;
  CHECK(gain().ends_with("12.0 ms; the fix costs 5.00 ms once, which the gain leaves out"));
  CHECK(report::verdict_of(diagnosis_of(40, {finding})).ends_with("and costs 5.00 ms once."));

  finding.setup_ms = 20;
  CHECK(gain().ends_with("the fix costs 20.0 ms once, so it does not pay in this run"));
  CHECK(report::verdict_of(diagnosis_of(40, {finding})).starts_with("No change pays in this run"));
  const Finding smaller{.cause = Cause::default_stream, .cost_ms = 4, .gain_ms = 3};
  CHECK(report::verdict_of(diagnosis_of(40, {finding, smaller})).starts_with("Move the work off"));
}
