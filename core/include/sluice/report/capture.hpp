#pragma once

#include <iosfwd>

#include <sluice/measure/capture_diagnosis.hpp>
#include <sluice/report/page.hpp>

namespace sluice {

/// For each process: the verdict, the findings, the phases, the races, and what overlap could
/// reach.
std::ostream& operator<<(std::ostream& out, const CaptureDiagnosis& capture);

/// All but the traces, as docs/diagnose.md describes.
void write_json(std::ostream& out, const CaptureDiagnosis& capture);

/// For `write_html`. Its verdict and findings are those of the first process.
Page page_of(const CaptureDiagnosis& capture);

}  // namespace sluice
