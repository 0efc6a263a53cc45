#include "capture/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <istream>
#include <nlohmann/json.hpp>
#include <string_view>

#include <sluice/error.hpp>

namespace sluice::capture {
namespace {

/// In the order of `Call::Kind` and of `Work::Kind`.
constexpr auto call_kinds = std::to_array<std::string_view>(
    {"copy",          "memset",      "launch",    "graph launch", "host function",
     "record",        "stream wait", "host wait", "device wait",  "reset",
     "create stream", "begin graph", "end graph", "allocate",     "allocate managed",
     "pin",           "free",        "start",     "load",         "signal",
     "other"});
constexpr auto work_kinds = std::to_array<std::string_view>(
    {"upload", "download", "device copy", "peer copy", "memset", "kernel"});
static_assert(call_kinds.size() == static_cast<std::size_t>(Call::Kind::other) + 1);

constexpr std::uint64_t any_number = ~std::uint64_t{0};
constexpr std::uint64_t most_devices = 255;
/// As nanoseconds this is over three months, and as bytes it is more than any memory.
constexpr std::uint64_t largest_amount = std::uint64_t{1} << 53;

/// What is wrong with a line. `read_records` adds the file and the line's number.
struct Damage {
  std::string what;
};

/// One line of the file.
class Record {
 public:
  explicit Record(const std::string& line) : json_(nlohmann::ordered_json::parse(line, {}, false)) {
    if (!json_.is_object()) throw Damage{"it is not a JSON object"};
  }

  bool has(const char* key) const { return json_.contains(key); }

  std::uint64_t number(const char* key, std::uint64_t most = any_number) const {
    return number_in(field(key), key, most);
  }
  /// 0 if it is left out.
  std::uint64_t optional_number(const char* key, std::uint64_t most = any_number) const {
    return has(key) ? number(key, most) : 0;
  }
  double ms(const char* key) const {
    return static_cast<double>(number(key, largest_amount)) / 1e6;
  }
  /// The host's clock may be set back while a call is under way.
  Interval time() const { return {ms("start"), std::max(ms("start"), ms("end"))}; }
  std::uint32_t device() const {
    return static_cast<std::uint32_t>(number("device", most_devices));
  }

  double real(const char* key) const {
    if (!field(key).is_number()) throw Damage{fmt::format("\"{}\" is not a number", key)};
    return field(key).get<double>();
  }

  std::string text(const char* key) const {
    if (!field(key).is_string()) throw Damage{fmt::format("\"{}\" is not text", key)};
    return field(key).get<std::string>();
  }

  /// Empty if it is left out.
  std::vector<std::uint64_t> numbers(const char* key) const {
    std::vector<std::uint64_t> all;
    if (!has(key)) return all;
    if (!field(key).is_array()) throw Damage{fmt::format("\"{}\" is not a list", key)};
    for (const auto& value : field(key)) all.push_back(number_in(value, key, any_number));
    return all;
  }

  std::vector<Region> regions(const char* key) const {
    const std::vector<std::uint64_t> all = numbers(key);
    if (all.size() % 4 != 0)
      throw Damage{fmt::format("\"{}\" does not have four numbers for each region", key)};
    std::vector<Region> regions;
    regions.reserve(all.size() / 4);
    for (std::size_t i = 0; i < all.size(); i += 4)
      regions.push_back({all[i], all[i + 1], all[i + 2], all[i + 3]});
    return regions;
  }

  /// A number that an earlier record has defined.
  template <class Known>
  std::uint64_t reference(const char* key, const Known& known) const {
    if (known.contains(number(key))) return number(key);
    throw Damage{fmt::format("there is no {} {}", key, number(key))};
  }

  template <class Kind, std::size_t count>
  Kind choice(const char* key, const std::array<std::string_view, count>& names) const {
    const auto found = std::ranges::find(names, text(key));
    if (found != names.end()) return static_cast<Kind>(found - names.begin());
    throw Damage{fmt::format("\"{}\" cannot be \"{:.40}\"", key, text(key))};
  }

 private:
  const nlohmann::ordered_json& field(const char* key) const {
    const auto found = json_.find(key);
    if (found == json_.end()) throw Damage{fmt::format("it has no \"{}\"", key)};
    return *found;
  }

  static std::uint64_t number_in(const nlohmann::ordered_json& value, const char* key,
                                 std::uint64_t most) {
    if (value.is_number_unsigned() && value.get<std::uint64_t>() <= most)
      return value.get<std::uint64_t>();
    throw Damage{fmt::format("\"{}\" is not a whole number from 0 to {}", key, most)};
  }

  nlohmann::ordered_json json_;
};

Call call_in(const Record& record, const ProcessLog& log) {
  Call call{.kind = record.choice<Call::Kind>("is", call_kinds),
            .id = record.number("id"),
            .site = record.reference("site", log.sites),
            .thread = record.number("thread"),
            .device = record.device(),
            .time = record.time(),
            .synchronous = record.optional_number("synchronous") != 0,
            .blocking = record.optional_number("blocking") != 0,
            .address = record.optional_number("address"),
            .bytes = record.optional_number("bytes", largest_amount),
            .arguments = record.numbers("arguments"),
            .from = record.regions("from"),
            .to = record.regions("to")};
  const bool needs_stream =
      call.kind <= Call::Kind::stream_wait ||
      (call.kind >= Call::Kind::create_stream && call.kind <= Call::Kind::end_graph);
  if (needs_stream || record.has("stream")) call.stream = record.number("stream");
  const bool needs_event = call.kind == Call::Kind::record || call.kind == Call::Kind::stream_wait;
  if (needs_event || record.has("event")) call.events.push_back(record.number("event"));
  if (record.has("other_event")) call.events.push_back(record.number("other_event"));
  if (call.kind == Call::Kind::launch) call.kernel = record.reference("kernel", log.kernels);
  return call;
}

Work work_in(const Record& record, const ProcessLog& log) {
  Work work{.kind = record.choice<Work::Kind>("does", work_kinds),
            .device = record.device(),
            .time = record.time(),
            .bytes = record.optional_number("bytes", largest_amount),
            .pageable = record.optional_number("pageable") != 0,
            .blocks = record.optional_number("blocks")};
  if (work.kind == Work::Kind::kernel) work.kernel = record.reference("kernel", log.kernels);
  return work;
}

void add_to_log(const Record& record, const std::string& kind, ProcessLog& log) {
  if (kind == "work") {
    log.work[record.number("id")].push_back(work_in(record, log));
  } else if (kind == "site") {
    log.sites[record.number("site")] = {record.text("api"), record.text("where")};
  } else if (kind == "kernel") {
    log.kernels[record.number("kernel")] = record.text("name");
  } else if (kind == "device") {
    log.gpus[record.device()] = {record.text("name"), record.number("multiprocessors")};
  } else if (kind == "open range") {
    NamedRange& range = log.ranges[record.number("range")];
    range.name = record.text("name");
    range.start = record.ms("time");
  } else if (kind == "close range") {
    log.ranges[record.number("range")].end = record.ms("time");
  } else if (kind == "left out") {
    log.left_out = record.number("calls");
  } else if (kind == "refusal") {
    log.refusal = record.text("reason");
  } else {
    log.calls.push_back(call_in(record, log));
  }
}

/// Returns whether more records must follow.
bool add_record(const Record& record, CaptureFile& file) {
  const std::string kind = record.text("is");
  if (kind == "end") {
    file.header.failure = record.text("failure");
  } else if (kind == "figure") {
    file.header.figures.emplace_back(record.text("name"), record.real("value"));
  } else if (kind == "process") {
    file.logs.push_back({.program = record.text("program"),
                         .pid = record.number("pid"),
                         .queues = record.optional_number("queues")});
  } else if (file.logs.empty()) {
    throw Damage{"it comes before any process"};
  } else {
    add_to_log(record, kind, file.logs.back());
  }
  return kind != "end";
}

Capture header_in(const std::string& line, const std::string& name) {
  try {
    const Record record(line);
    if (record.text("is") != "capture") throw Damage{};
    if (record.number("schema") == schema) return {.program = record.text("program")};
    throw InputError(fmt::format(
        "{} is a capture of schema {}, and this Sluice reads {}; use the Sluice that wrote it",
        name, record.number("schema"), schema));
  } catch (const Damage&) {
    throw InputError(
        fmt::format("{} is not a capture; name a file that diagnose --save wrote, or put -- before "
                    "a program to "
                    "run it",
                    name));
  }
}

}  // namespace

CaptureFile read_records(std::istream& in, const std::string& name) {
  // The first line is read with a limit, since the file may be anything, and have no lines at all.
  std::string line(4096, '\0');
  in.getline(line.data(), static_cast<std::streamsize>(line.size()));
  CaptureFile file{header_in(line.c_str(), name)};

  bool unfinished = true;
  for (std::uint64_t number = 2; std::getline(in, line); ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      if (!unfinished) throw Damage{"it comes after the end"};
      unfinished = add_record(Record(line), file);
    } catch (const Damage& damage) {
      throw InputError(
          fmt::format("the capture {} is damaged at line {}: {}; capture the program again", name,
                      number, damage.what));
    }
  }
  if (unfinished) {
    throw InputError(fmt::format(
        "the capture {} is cut short: it has no end; copy it again, or capture the program again",
        name));
  }
  return file;
}

}  // namespace sluice::capture
