#pragma once

#include <array>
#include <string_view>
#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice::report {

/// Why an operation could not start before another had ended.
struct Dependency {
  enum class Kind {
    /// They are neighbours on a lane.
    order,
    event,
    /// The host held the later operation back, or one of the two runs on the host.
    host,
    /// One is on the default stream, with which blocking streams take turns.
    implicit,
  };

  OperationId from = 0;
  Kind kind = Kind::order;

  bool operator==(const Dependency&) const = default;
};

/// By `Dependency::Kind`.
inline constexpr std::array<std::string_view, 4> dependency_names{"stream order", "event", "host",
                                                                  "default stream"};

/// For each operation that has an `Activity`, the others that it waits for, seen through records
/// and waits. Of those on one stream or thread only the last is kept, since it implies the rest.
/// Throws `InputError` for a malformed trace.
std::vector<std::vector<Dependency>> dependencies_of(const Trace& trace);

}  // namespace sluice::report
