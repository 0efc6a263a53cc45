#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ostream>

#include <sluice/device/recording.hpp>
#include <sluice/pipeline/runtime.hpp>
#include <sluice/trace/races.hpp>

#include "support/checks.hpp"

namespace sluice::test {

struct LinkBytes {
  std::uint64_t up = 0;
  std::uint64_t down = 0;

  bool operator==(const LinkBytes&) const = default;
};

inline std::ostream& operator<<(std::ostream& out, const LinkBytes& bytes) {
  return out << bytes.up << " up and " << bytes.down << " down";
}

inline LinkBytes link_bytes(const Trace& trace) {
  LinkBytes bytes;
  for (const Operation& operation : trace.operations) {
    bytes.up += operation.kind == Operation::Kind::upload ? operation.bytes : operation.link_up;
    bytes.down +=
        operation.kind == Operation::Kind::download ? operation.bytes : operation.link_down;
  }
  return bytes;
}

inline bool was_packed(const Trace& trace) {
  return std::ranges::any_of(trace.operations,
                             [](const Operation& one) { return one.unpacked_bytes != 0; });
}

/// What crosses the link during `action`, which must have no race.
inline LinkBytes link_bytes(const Runtime& runtime, const std::function<void()>& action) {
  Recording recording(runtime.device());
  action();
  const Trace trace = recording.finish();
  CHECK(trace.dropped == 0);
  CHECK(find_races(trace).empty());
  return link_bytes(trace);
}

}  // namespace sluice::test
