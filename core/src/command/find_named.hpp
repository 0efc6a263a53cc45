#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/error.hpp>

namespace sluice::command {

/// The one of `all` with that `name`. Throws an `InputError` that lists the names, and has `where`
/// after the wrong one.
template <class Range>
const auto& find_named(const Range& all, const std::optional<std::string>& name,
                       std::string_view kind, std::string_view where = "") {
  std::vector<std::string_view> names;
  for (const auto& one : all) {
    if (name == one.name) return one;
    names.emplace_back(one.name);
  }
  throw InputError(fmt::format("{}; choose one of {}",
                               name ? fmt::format("there is no {} \"{}\"{}", kind, *name, where)
                                    : fmt::format("no {} is named", kind),
                               fmt::join(names, ", ")));
}

}  // namespace sluice::command
