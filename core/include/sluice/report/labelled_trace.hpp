#pragma once

#include <string>

#include <sluice/trace/trace.hpp>

namespace sluice {

/// One of several traces that are shown together, such as "baseline" and "overlap".
struct LabelledTrace {
  std::string label{};
  Trace trace{};
};

}  // namespace sluice
