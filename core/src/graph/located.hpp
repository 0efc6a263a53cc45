#pragma once

#include <exception>

#include "graph/task.hpp"

namespace sluice::detail {

/// The current exception as an `Error` that names its place.
std::exception_ptr located(const Label& label);

/// Calls `f`, and names the place in whatever it throws.
template <class F>
decltype(auto) at(const Label& label, F&& f) {
  try {
    return f();
  } catch (...) {
    std::rethrow_exception(located(label));
  }
}

}  // namespace sluice::detail
