#pragma once

#include <string>
#include <vector>

#include <sluice/report/labelled_trace.hpp>

namespace sluice::report {

/// The JSON that the page's script draws; page/data.js gives its type. Throws as `rows_of` does.
std::string page_data(const std::vector<LabelledTrace>& traces);

}  // namespace sluice::report
