#include <sluice/report/races.hpp>

#include <fmt/format.h>

#include <map>
#include <ostream>
#include <string>

#include <sluice/trace/order.hpp>

#include "report/escape.hpp"

namespace sluice {
namespace {

std::string place(const Race::Side& side) {
  if (!side.site.empty()) return report::printable(side.site);
  if (side.where.line() == 0) return fmt::format("operation {}", side.id);
  return fmt::format("{}:{}", side.where.file_name(), side.where.line());
}

std::string_view noun(Operation::Kind kind) {
  switch (kind) {
    case Operation::Kind::upload:
      return "upload";
    case Operation::Kind::download:
      return "download";
    case Operation::Kind::device_copy:
      return "copy";
    case Operation::Kind::kernel:
      return "kernel";
    case Operation::Kind::staging:
      return "staging copy";
    case Operation::Kind::source:
      return "source";
    case Operation::Kind::sink:
      return "sink";
    case Operation::Kind::host_access:
      return "host access";
    case Operation::Kind::release:
      return "release";
    default:
      return "task";
  }
}

std::string what(const Race& race, const Race::Side& side) {
  if (race.captured && side.kind != Operation::Kind::kernel) return report::printable(side.name);
  const auto kind = noun(side.kind);
  if (side.name.empty() || side.name == kind) return fmt::format("the {}", kind);
  return fmt::format("{} \"{}\"", kind, report::printable(side.name));
}

/// The lane of one side of the race.
std::string lane(const Race& race, const Race::Side& side) {
  if (side.lane.kind == Lane::Kind::default_stream) return "the default stream";
  if (!is_stream(side.lane.kind))
    return side.lane.kind == Lane::Kind::issuer ? "the host" : "a host thread";
  // A stream does not race with itself, so one name on both sides means two streams.
  const bool is_earlier = &side == &race.earlier;
  const Lane& other = (is_earlier ? race.later : race.earlier).lane;
  const bool namesakes = is_stream(other.kind) && other.name == side.lane.name;
  const char* const which = is_earlier ? "the first " : "the second ";
  return fmt::format("{}stream \"{}\"", namesakes ? which : "", report::printable(side.lane.name));
}

std::string in_full(const Race& race, const Race::Side& side) {
  const auto chunk = side.chunk ? fmt::format(" of chunk {}", *side.chunk) : "";
  return fmt::format("{}{} on {}", what(race, side), chunk, lane(race, side));
}

std::string range(const Race& race) {
  if (race.buffer.empty()) return fmt::format("{} bytes at {:#x}", race.bytes, race.offset);
  if (race.offset + race.bytes < race.offset)
    return fmt::format("all from byte {} of \"{}\"", race.offset, report::printable(race.buffer));
  return fmt::format("bytes {} to {} of \"{}\"", race.offset, race.offset + race.bytes,
                     report::printable(race.buffer));
}

std::string missing_wait(const Race& race) {
  const auto& earlier = race.earlier;
  const auto& later = race.later;
  if (!is_stream(earlier.lane.kind)) {
    return fmt::format("let {} end before {} is issued", what(race, earlier), what(race, later));
  }
  return fmt::format(
      "record an event on {} after {}, and {} before {}", lane(race, earlier), what(race, earlier),
      is_stream(later.lane.kind) ? fmt::format("make {} wait for it", lane(race, later))
                                 : "synchronise with it",
      what(race, later));
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Race& race) {
  const bool later_reads = race.hazard == Race::Hazard::read_after_write;
  const bool earlier_reads = race.hazard == Race::Hazard::write_after_read;
  out << fmt::format("{}: {}: {} may {} {} too early [{}-after-{}]\n", place(race.later),
                     race.certain ? "error" : "warning", in_full(race, race.later),
                     later_reads ? "read" : "overwrite", range(race),
                     later_reads ? "read" : "write", earlier_reads ? "read" : "write")
      << fmt::format("{}: note: {} may still be {} them\n", place(race.earlier),
                     in_full(race, race.earlier), earlier_reads ? "reading" : "writing");
  if (!race.certain)
    out << "  likely, not certain: a kernel is taken to touch what its pointers point to\n";
  if (race.early_wait) {
    out << fmt::format("{}: note: this wait does not help: its event was not recorded after {}\n",
                       place(*race.early_wait), what(race, race.earlier));
  }
  return out << fmt::format("  missing wait: {}\n", missing_wait(race));
}

std::ostream& operator<<(std::ostream& out, const std::vector<Race>& races) {
  if (races.empty()) return out << "no races\n";
  // A mistake in a loop races once for each chunk.
  const auto mistake = [](const Race& race) {
    const auto origin = [&](const Race::Side& side) {
      return fmt::format("{} {}:{} {}", side.site, side.where.file_name(), side.where.line(),
                         what(race, side));
    };
    return origin(race.earlier) + '\n' + origin(race.later);
  };
  std::map<std::string, std::size_t> unprinted;
  for (const Race& race : races) ++unprinted[mistake(race)];
  for (const Race& race : races) {
    const auto group = unprinted.extract(mistake(race));
    if (group.empty()) continue;
    out << race;
    if (group.mapped() > 1) out << fmt::format("  and {} more like it\n", group.mapped() - 1);
  }
  return out;
}

}  // namespace sluice
