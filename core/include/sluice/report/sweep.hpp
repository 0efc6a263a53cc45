#pragma once

#include <iosfwd>

#include <sluice/measure/sweep.hpp>
#include <sluice/report/page.hpp>

namespace sluice {

/// The verdict; chunk size by stream count, with the model's predictions and the fastest cell
/// marked; and the automatic schedule and the baseline.
std::ostream& operator<<(std::ostream& out, const Sweep& sweep);

/// A header, and a line for each point.
void write_csv(std::ostream& out, const Sweep& sweep);
void write_json(std::ostream& out, const Sweep& sweep);

/// For `write_html`: a heat map.
Page page_of(const Sweep& sweep);

}  // namespace sluice
