#include "command/pipes.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <set>
#include <utility>

#include <sluice/error.hpp>

#include "graph/files/standard_input.hpp"

namespace sluice::command {

namespace {

/// What tells a pipe from all others; unset for anything else.
std::optional<std::pair<dev_t, ino_t>> pipe_behind(const std::string& name) {
  const bool is_standard = detail::is_standard_input(name);
  struct stat status{};
  const int failed = is_standard ? ::fstat(STDIN_FILENO, &status) : ::stat(name.c_str(), &status);
  if (failed != 0 || (is_standard ? S_ISREG(status.st_mode) : !S_ISFIFO(status.st_mode))) return {};
  return std::pair(status.st_dev, status.st_ino);
}

}  // namespace

bool is_pipe(const std::string& name) { return pipe_behind(name).has_value(); }

void check_pipes(const Request& request, Console& console) {
  std::set<std::pair<dev_t, ino_t>> pipes;
  for (const std::string& name : request.inputs) {
    if (name == "-" && !detail::is_standard_input(name))
      console.note("- is read as the file of that name; for standard input, write /dev/stdin");
    const auto pipe = pipe_behind(name);
    if (!pipe) continue;
    if (console.team) {
      throw InputError(
          fmt::format("{} is a pipe, so it cannot be split among ranks; save it to a file, or run "
                      "in one process",
                      name));
    }
    if (!pipes.insert(*pipe).second) {
      throw InputError(
          fmt::format("{} is a pipe, and is named twice; save it to a file, and name that", name));
    }
  }
}

}  // namespace sluice::command
