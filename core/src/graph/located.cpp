#include "graph/located.hpp"

#include <sluice/error.hpp>

namespace sluice::detail {

std::exception_ptr located(const Label& label) {
  const auto nest = [&](const char* message) {
    try {
      std::throw_with_nested(Error(message));
    } catch (...) {
      return located(label);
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
