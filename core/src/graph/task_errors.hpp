#pragma once

#include <exception>

#include "graph/task.hpp"

namespace sluice::detail {

/// The current exception as an `Error` that names the task and its chunk. One of another type is
/// nested in it.
std::exception_ptr current_error_in(const Label& label);

/// Calls `f`, and names the task in whatever that throws.
template <class F>
decltype(auto) naming_errors(const Label& label, F&& f) {
  try {
    return f();
  } catch (...) {
    std::rethrow_exception(current_error_in(label));
  }
}

}  // namespace sluice::detail
