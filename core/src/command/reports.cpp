#include "command/reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>

namespace sluice::command {

Reports::Reports(const Request& request, std::initializer_list<const char*> flags,
                 std::ostream& out)
    : out_(out) {
  std::map<std::string, const char*> taken;
  for (const char* const flag : flags) {
    const auto path = request.flag(flag);
    if (!path) continue;
    paths_[flag] = *path;
    const std::string identity = *path == "-" ? *path : write_file(*path).identity;
    if (identity.empty()) continue;
    if (const auto [other, is_new] = taken.emplace(identity, flag); !is_new) {
      throw InputError(fmt::format("{} and {} both go to \"{}\"; give each its own file",
                                   other->second, flag, *path));
    }
    for (const std::string& input : request.inputs) {
      std::error_code missing;
      if (std::filesystem::canonical(input, missing) != identity) continue;
      throw InputError(
          fmt::format("{} would replace the input {}; name another file", flag, input));
    }
  }
}

void Reports::write(const Writers& writers) const {
  std::vector<std::pair<std::unique_ptr<Writer>, Writer::Commit>> files;
  for (const auto& [flag, path] : paths_) {
    if (path == "-" || !writers.contains(flag)) continue;
    std::ostringstream text;
    writers.at(flag)(text);
    const std::string_view all = text.view();
    auto& [file, commit] = files.emplace_back(write_file(path).open(), nullptr);
    file->write(0, std::as_bytes(std::span(all)));
    commit = file->finish_deferred(all.size());
  }
  for (const auto& [file, commit] : files) {
    if (commit) commit();
  }
  // Last, since a closed pipe ends the command.
  for (const auto& [flag, path] : paths_) {
    if (path == "-" && writers.contains(flag)) writers.at(flag)(out_);
  }
}

bool Reports::leaves_output() const {
  return std::ranges::none_of(paths_, [](const auto& entry) { return entry.second == "-"; });
}

}  // namespace sluice::command
