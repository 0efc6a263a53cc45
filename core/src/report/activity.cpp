#include "report/activity.hpp"

#include <fmt/format.h>

namespace sluice::report {

using Kind = Operation::Kind;

std::optional<Activity> activity_of(const Operation& operation) {
  switch (operation.kind) {
    case Kind::upload:
      return Activity::upload;
    case Kind::download:
      return Activity::download;
    case Kind::device_copy:
      return Activity::device_copy;
    case Kind::kernel:
      return Activity::kernel;
    case Kind::staging:
      return Activity::staging;
    case Kind::source:
      return Activity::source;
    case Kind::sink:
      return Activity::sink;
    case Kind::host_task:
    case Kind::host_access:
      return Activity::host_task;
    case Kind::allocate:
    case Kind::release:
      return Activity::allocation;
    case Kind::device_wait:
      return Activity::blocked;
    case Kind::host_wait:
      if (!operation.by_planner || operation.after.size() <= 1) return Activity::blocked;
      break;
    case Kind::record:
    case Kind::wait:
      break;
  }
  return std::nullopt;
}

std::string_view name_of(const Operation& operation, Activity activity) {
  return operation.name.empty() ? style_of(activity).name : operation.name;
}

std::string with_chunk(std::string_view name, std::uint64_t chunk) {
  const bool ends_in_digit = !name.empty() && name.back() >= '0' && name.back() <= '9';
  return fmt::format("{}{}{}", name, ends_in_digit ? ", chunk " : " ", chunk);
}

std::string place_of(const Operation& operation) {
  std::string site = site_of(operation);
  // Only a file or a library has folders to drop. A slash in a function's name is an operator.
  const std::size_t before_digits = site.find_last_not_of("0123456789");
  const bool has_line = before_digits != std::string::npos && site[before_digits] == ':';
  if (has_line || site.find("+0x") != std::string::npos) site.erase(0, site.rfind('/') + 1);
  return site;
}

std::string_view memory_of(const Operation& operation) {
  const Kind kind = operation.kind;
  const bool has_one = kind == Kind::upload || kind == Kind::download || kind == Kind::allocate;
  return has_one ? to_string(operation.memory) : "";
}

std::string provenance(const Trace& trace) {
  const bool simulated = trace.times == Trace::Times::simulated;
  if (trace.device.empty()) return simulated ? "simulated" : "measured";
  return (simulated ? "simulated for " : "measured on ") + trace.device;
}

std::string omission(const Trace& trace) {
  if (trace.dropped == 0) return {};
  return fmt::format("the trace was full, and lacks the last {} operations", trace.dropped);
}

std::string format_time(double ms) {
  if (ms > 0 && ms < 0.1) return fmt::format("{:.3g} us", ms * 1000);
  if (ms >= 10'000) return fmt::format("{:.1f} s", ms / 1000);
  return fmt::format("{:.{}f} ms", ms, ms < 1 ? 3 : ms < 10 ? 2 : ms < 1000 ? 1 : 0);
}

}  // namespace sluice::report
