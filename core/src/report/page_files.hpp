// The files in page/, which cmake/page.cmake turns into text.
#pragma once

#include <string_view>

namespace sluice::report::page_files {

extern const std::string_view script;
extern const std::string_view style;
/// The timeline's section of the page.
extern const std::string_view timeline;

}  // namespace sluice::report::page_files
