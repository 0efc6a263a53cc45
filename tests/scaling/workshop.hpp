#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <sluice/command/command.hpp>

#include "support/checks.hpp"

namespace sluice::test {

struct Outcome {
  int status = 0;
  std::string out{};
  std::string err{};
};

/// The arguments of `sluice run` for one built-in.
struct Errand {
  std::string name;
  std::string arguments;
  /// If it writes a file, which `-o` then names.
  bool writes = true;
  /// If not 0, the result is floating point and may differ by this share of its largest value.
  double tolerance = 0;

  std::string line(const std::string& output) const;
};

/// Makes a folder of inputs the current one. Each array has `items` rows.
class Workshop {
 public:
  explicit Workshop(std::uint64_t items = 301);
  ~Workshop();

  /// At least one for each built-in.
  const std::vector<Errand>& errands() const { return errands_; }

  /// The command, in this process and on the backend under test. `line` is split at spaces.
  static Outcome execute(const command::Tool& tool, const std::string& line);

  /// Checks that `outcome` and "actual.npy" are what one device gives.
  static void check_same(const Errand& errand, const Outcome& outcome);

  TempFolder folder;

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::vector<Errand> errands_;
};

void write_random(const std::filesystem::path& path, const Array& array, std::uint64_t seed);

/// Checks for that exit status, no results, and one line that holds each of `parts`.
void check_failed(const Outcome& outcome, int status,
                  std::initializer_list<std::string_view> parts);

}  // namespace sluice::test
