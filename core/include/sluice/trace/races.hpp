#pragma once

#include <cstdint>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice {

/// Two operations that touch the same bytes, at least one of them writing, with nothing to order
/// them. It holds all that is needed to print it (report/races.hpp).
struct Race {
  enum class Hazard { read_after_write, write_after_read, write_after_write };

  struct Side {
    OperationId id = 0;
    Operation::Kind kind = Operation::Kind::kernel;
    std::string name{};
    std::optional<std::uint64_t> chunk{};
    Lane lane{};
    std::source_location where{};
    /// As `site_of` gives it.
    std::string site{};
  };

  Hazard hazard = Hazard::read_after_write;
  /// In program order. To cure the race, the lane of `later` must wait for `earlier`.
  Side earlier{};
  Side later{};
  /// Empty where the memory has no name; `offset` is then its address.
  std::string buffer{};
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  /// A wait on `later`'s lane that seems meant to order the two, but whose event had not been
  /// recorded or was recorded before `earlier`.
  std::optional<Side> early_wait{};
  /// False if it rests on a guess at what a kernel touches. The race is then only likely.
  bool certain = true;
  /// It is from a trace of a plain CUDA program, whose operations are named after CUDA's calls.
  bool captured = false;
};

/// The races of a trace, in the program order of their later operation; none if and only if every
/// conflict is ordered. Each access is checked only against the last write of its bytes and the
/// reads since then, so mending one race can bring an older one to light. Times are ignored. An
/// access that would pass the last address ends there. Throws `InputError` for a malformed trace.
std::vector<Race> find_races(const Trace& trace);

}  // namespace sluice
