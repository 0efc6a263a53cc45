#pragma once

#include <iosfwd>

#include <sluice/measure/compare.hpp>
#include <sluice/report/page.hpp>

namespace sluice {

/// "1.52x (95%: 1.50 to 1.55)".
std::ostream& operator<<(std::ostream& out, const Ratio& ratio);

/// The verdict, the table, the gains, the warnings and the diagnosis.
std::ostream& operator<<(std::ostream& out, const Comparison& comparison);

/// All but the traces, as docs/command-line.md describes.
void write_json(std::ostream& out, const Comparison& comparison);

/// For `write_html`. Its traces are the baseline's and the overlapped rows'.
Page page_of(const Comparison& comparison);

}  // namespace sluice
