#include <sluice/graph/layout.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <sluice/error.hpp>

namespace sluice {
namespace {

constexpr std::array<std::string_view, 5> names{"sync", "depth-first", "breadth-first", "engines",
                                                "zero-copy"};

}  // namespace

std::string_view to_string(Layout layout) { return names.at(static_cast<std::size_t>(layout)); }

Layout parse_layout(std::string_view name) {
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError(
        fmt::format("\"{}\" is not a layout; use one of {}", name, fmt::join(names, ", ")));
  }
  return static_cast<Layout>(found - names.begin());
}

}  // namespace sluice
