// Reads the demangled names of C++ functions, such as "void scale<float>(float const*, int)".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sluice::capture {

/// With its namespaces, but with no return type, template arguments or parameters: "scale".
std::string short_name(std::string_view function);

/// Their types. Empty for a name that has none, as one of a function that is `extern "C"`.
std::vector<std::string> parameters_of(std::string_view function);

}  // namespace sluice::capture
