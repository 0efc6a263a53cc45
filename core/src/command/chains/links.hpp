#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/command/command.hpp>

namespace sluice::command {

/// One link of a chain on the command line, such as `canny:low=40`.
struct NamedLink {
  const Entry* entry;
  /// From 1.
  std::size_t number;
  /// Its options that were given, by their names with the dashes.
  std::map<std::string, std::string> given{};

  /// "canny (link 2)", for an error.
  std::string title() const;
};

/// Takes `box:window=5,canny` apart. Throws an `InputError` that names the link for an unknown
/// pipeline or option, or for a link that cannot stand where it does.
std::vector<NamedLink> parse_links(const Tool& tool, std::string_view text);

/// Gives each of the plain `flags` to the link that has such an option, if one has. Throws
/// `InputError` where several have, or where the link has a value already.
void claim_flags(std::vector<NamedLink>& links, const std::map<std::string, std::string>& flags);

/// Whether any of its entries can be a link.
bool tool_chains(const Tool& tool);

/// How `list` says where an entry may stand.
std::string_view describe(Chaining chains);

}  // namespace sluice::command
