#include "command/reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>

namespace sluice::command {
namespace {

bool same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  if (a == b) return a != "/dev/null";
  std::error_code failed;
  const auto full = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, failed), failed);
  };
  return a != "-" && b != "-" && full(a) == full(b) && !full(a).empty();
}

}  // namespace

Reports::Reports(const Request& request, std::initializer_list<const char*> flags,
                 std::ostream& out)
    : out_(out) {
  for (const char* const flag : flags) {
    const auto path = request.flag(flag);
    if (!path) continue;
    if (*path != "-") write_file(*path);
    for (const auto& [other, its_path] : paths_) {
      if (!same_file(*path, its_path)) continue;
      throw InputError(
          fmt::format("{} and {} both go to \"{}\"; give each its own file", other, flag, *path));
    }
    for (const std::string& input : request.inputs) {
      if (!same_file(*path, input)) continue;
      throw InputError(
          fmt::format("{} would replace the input {}; name another file", flag, input));
    }
    paths_[flag] = *path;
  }
}

void Reports::write(const std::string& flag,
                    const std::function<void(std::ostream&)>& writer) const {
  if (!wants(flag)) return;
  if (paths_.at(flag) == "-") return writer(out_);
  std::ostringstream text;
  writer(text);
  const std::string_view all = text.view();
  const auto file = write_file(paths_.at(flag)).open();
  file->write(0, std::as_bytes(std::span(all)));
  file->finish(all.size());
}

bool Reports::leaves_output() const {
  return std::ranges::none_of(paths_, [](const auto& entry) { return entry.second == "-"; });
}

}  // namespace sluice::command
