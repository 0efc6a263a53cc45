#include "graph/task_errors.hpp"

#include <sluice/error.hpp>

namespace sluice::detail {

std::exception_ptr current_error_in(const Label& label) {
  const auto nest = [&](const char* message) {
    try {
      std::throw_with_nested(Error(message));
    } catch (...) {
      return current_error_in(label);
    }
  };
  try {
    throw;
  } catch (Error& error) {
    locate(error, label.name, label.chunk);
    return std::current_exception();
  } catch (const std::exception& error) {
    return nest(error.what());
  } catch (...) {
    return nest("it threw something that is not a std::exception");
  }
}

}  // namespace sluice::detail
