// Lesson 14: what `sluice diagnose` makes of two saved captures. See docs/lessons/14_diagnosing.md.

#include <sluice/report/capture.hpp>

#include "support/lesson.hpp"

using namespace course;

void teach(Lesson& lesson) {
  const auto diagnose = [](const char* name) {
    return sluice::diagnose(sluice::Capture::load(std::filesystem::path(COURSE_CAPTURES) / name));
  };
  const sluice::CaptureDiagnosis report = diagnose("frames.capture");
  const sluice::ProcessDiagnosis& found = report.processes.at(0);
  const sluice::ProcessDiagnosis mended = diagnose("frames_mended.capture").processes.at(0);
  std::cout << report << '\n';

  const Run before{"as it was found", found.trace, found.diagnosis.total_ms};
  const Run after{"mended", mended.trace, mended.diagnosis.total_ms};
  lesson.show({before, after});
  lesson.table({before, after});

  const std::string captured = "as captured on " + found.trace.device + ", ";
  const sluice::Finding& first = found.diagnosis.findings.at(0);
  lesson.claim("the first finding is the order of issue",
               first.cause == sluice::Cause::issue_order);
  lesson.claim(captured + "speedup from mending it", before.ms / after.ms, {.least = 1.3});
  lesson.claim(captured + "that time over the predicted one",
               after.ms / (before.ms - first.gain_ms), {.least = 0.75, .most = 1.25});
  lesson.claim("neither capture has a race", found.races.empty() && mended.races.empty());
}
