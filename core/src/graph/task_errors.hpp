#pragma once

#include <exception>

#include "graph/task.hpp"

namespace sluice::detail {

/// The current exception as an `Error` that names its place.
std::exception_ptr current_error_in(const Label& label);

/// Calls `f`, and names the place in whatever it throws.
template <class F>
decltype(auto) naming_errors(const Label& label, F&& f) {
  try {
    return f();
  } catch (...) {
    std::rethrow_exception(current_error_in(label));
  }
}

}  // namespace sluice::detail
