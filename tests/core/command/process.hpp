#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/checks.hpp"

namespace sluice::test {

struct Outcome {
  /// As a shell reports it: 128 more than a signal that ended it.
  int status = 0;
  std::string out{};
  std::string err{};
};

struct Surroundings {
  /// Descriptors to use in place of files that are captured.
  int out = -1;
  int err = -1;
  /// No file can grow past this, as if the disk were then full.
  std::optional<std::uint64_t> most_file_bytes{};
};

/// The real binary, started in `folder`. `line` is split at spaces; words such as `A=b` at its
/// start go to its environment.
class Process {
 public:
  Process(const TempFolder& folder, const std::string& line, Surroundings around = {});
  /// Kills it, if a failed test has left it running.
  ~Process();

  void signal(int number) const;
  Outcome wait() const;

 private:
  TempFolder captured_;
  pid_t id_ = 0;
};

/// A folder to run the command in, on the backend under test.
struct Shell {
  TempFolder folder;

  Outcome sluice(const std::string& line) const;
  /// Its standard output, once it has been seen to succeed.
  std::string output(const std::string& line) const;
  /// It must exit 2 with one line that holds each of `parts`, and leave no new file.
  void refuses(const std::string& line, std::initializer_list<std::string_view> parts) const;

  void write_npy(const std::string& name, const std::string& shape,
                 const std::vector<float>& values) const;
  /// The last `count` values of a file.
  std::vector<float> tail(const std::string& name, std::size_t count) const;
};

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace sluice::test
