#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <sluice/trace/races.hpp>
#include <sluice/trace/trace.hpp>

namespace sluice {

/// The operations of a trace from `first` up to, but not including, `end`.
struct Stretch {
  OperationId first = 0;
  OperationId end = 0;
};

/// One process of a program that `sluice diagnose` has run.
struct CapturedProcess {
  /// A stretch that is worth a verdict of its own: an outermost NVTX range, or the work between two
  /// long or unlike pauses.
  struct Phase {
    std::string name{};
    Stretch stretch{};
  };

  std::string program{};
  std::uint64_t pid = 0;
  /// All of its calls, with measured times.
  Trace trace{};
  /// From the first operation that a device ran to the last. Empty if none ran.
  Stretch work{};
  /// Empty where all of `work` is one phase with no name.
  std::vector<Phase> phases{};
  /// What the trace lacks or only estimates, in a sentence each.
  std::vector<std::string> notes{};
  /// It may order its work by means that the trace does not show, such as a host function.
  bool has_unseen_order = false;
  /// What CUDA_DEVICE_MAX_CONNECTIONS asked for.
  std::optional<std::uint32_t> queues{};
};

/// What `sluice diagnose --save` wrote.
struct Capture {
  std::string program{};
  /// Empty if the program ended with status 0. Otherwise how it ended: "was killed by SIGSEGV".
  std::string failure{};
  /// Those that used CUDA. The one that kept a device busy for longest comes first.
  std::vector<CapturedProcess> processes{};
  /// What a probe measured once the program had ended, as `Profile::figures` names it.
  std::vector<std::pair<std::string, double>> figures{};

  /// Both throw `InputError`, which names the line, if the capture is damaged or incomplete.
  static Capture load(const std::filesystem::path& path);
  static Capture read(std::istream& in, const std::string& name);
};

/// A stretch as a trace of its own, with no edge to what came before it. Throws `InputError` if the
/// stretch is not in the trace.
Trace part_of(const Trace& trace, Stretch stretch);

/// The races of its trace. With `has_unseen_order`, only those whose later operation did start
/// before the earlier had ended.
std::vector<Race> find_races(const CapturedProcess& process);

}  // namespace sluice
