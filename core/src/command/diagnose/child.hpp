#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace sluice::command {

/// Another program, found on the PATH as a shell would. It shares this one's standard streams.
class Child {
 public:
  struct Options {
    /// Added to this program's own.
    std::map<std::string, std::string> environment{};
    /// The descriptor for its standard output and error.
    std::optional<int> output{};
  };

  /// Throws `InputError` if it cannot start.
  Child(std::vector<std::string> arguments, const Options& options);

  /// Returns nothing if it ended with status 0, and otherwise how it did end. After a stop it has a
  /// second to end by itself, since Ctrl-C reaches it too, and is then sent SIGTERM.
  std::string wait(const std::stop_token& stop = {}) const;

 private:
  pid_t pid_ = 0;
};

}  // namespace sluice::command
