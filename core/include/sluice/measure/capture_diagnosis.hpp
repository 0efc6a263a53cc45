#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <sluice/capture/capture.hpp>
#include <sluice/measure/diagnosis.hpp>

namespace sluice {

struct ProcessDiagnosis {
  struct Phase {
    std::string name{};
    Diagnosis diagnosis{};
  };

  /// All calls of one name that the process made only once or outside any loop.
  struct SetUp {
    std::string name{};
    std::uint64_t bytes = 0;
    double ms = 0;
  };

  std::string program{};
  std::uint64_t pid = 0;
  /// From its first operation on a device to its last. `diagnosis` is of this trace.
  Trace trace{};
  /// What the predictions assume.
  Profile profile{};
  Diagnosis diagnosis{};
  /// The model's time for the program as it is. The nearer to `diagnosis.total_ms`, the more its
  /// predictions are worth.
  double replayed_ms = 0;
  std::vector<Phase> phases{};
  std::vector<Race> races{};
  /// Dearest first.
  std::vector<SetUp> set_up{};
  std::vector<std::string> notes{};
};

/// What `sluice diagnose` reports. Print it, or see `write_json` and `page_of`.
struct CaptureDiagnosis {
  /// As in `Capture`.
  std::string program{};
  std::string failure{};
  std::vector<ProcessDiagnosis> processes{};

  bool has_certain_race() const;
};

/// Without `profile`, the link's rates are those that the capture holds. Either way, they give way
/// to what the program's own copies and calls were seen to take. Throws `InputError` for a figure
/// that the model cannot use.
CaptureDiagnosis diagnose(const Capture& capture, const std::optional<Profile>& profile = {});

}  // namespace sluice
