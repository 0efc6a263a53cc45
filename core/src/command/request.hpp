#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/command/command.hpp>

namespace sluice::command {

enum class Verb { list, info, run, bench, sweep, plan, diagnose };

/// A command line, taken apart. Its values are still text.
struct Request {
  Verb verb = Verb::list;
  /// Null for `list`, `info` and `diagnose`.
  const Entry* entry = nullptr;
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  /// Those that were given, the entry's own included, by their names with the dashes.
  std::map<std::string, std::string> flags{};
  /// What `diagnose` is to run, with its arguments.
  std::vector<std::string> program{};
  /// Owns `entry`, where that stands for a chain.
  std::shared_ptr<const Entry> chain{};

  /// An entry's own option wins over a shared flag of the same name, which may be newer than it.
  bool is_own_option(std::string_view name) const;

  std::optional<std::string> given(const std::string& name) const {
    const auto found = flags.find(name);
    return found != flags.end() ? std::optional(found->second) : std::nullopt;
  }
  /// The value of a shared flag.
  std::optional<std::string> flag(const std::string& name) const {
    return is_own_option(name) ? std::nullopt : given(name);
  }
};

/// Unset if it has written the help or the version instead. Throws `InputError`.
std::optional<Request> parse(const Tool& tool, std::vector<std::string> arguments,
                             std::ostream& out);

}  // namespace sluice::command
