#include <sluice/pipeline/schedule.hpp>

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include <sluice/error.hpp>
#include <sluice/pipeline/files.hpp>

#include "pipeline/choice.hpp"

namespace sluice {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema = 1;
constexpr std::uint64_t most_bytes = 64_KiB;

/// Calls `f(name, field)` for each field.
template <class S, class F>
void for_fields(S& schedule, F f) {
  f("layout", schedule.layout);
  f("chunk", schedule.chunk);
  f("depth", schedule.depth);
  f("streams", schedule.streams);
  f("device_memory", schedule.device_memory);
  f("pinned_memory", schedule.pinned_memory);
  f("staging", schedule.staging);
  f("ramp", schedule.ramp);
}

Json write(Count count) { return std::uint64_t{count}; }
Json write(Layout layout) { return to_string(layout); }
Json write(bool flag) { return flag; }

/// Each returns what it expected, if the value is not that.
const char* read(const Json& value, std::optional<Count>& count) {
  if (!value.is_number_unsigned()) return "a whole number";
  count = value.get<std::uint64_t>();
  return nullptr;
}

const char* read(const Json& value, std::optional<Layout>& layout) {
  if (!value.is_string()) return "a layout's name";
  // Still escaped, so that an error which repeats it is one line.
  const std::string quoted = value.dump();
  layout = parse_layout(quoted.substr(1, quoted.size() - 2));
  return nullptr;
}

const char* read(const Json& value, std::optional<bool>& flag) {
  if (!value.is_boolean()) return "true or false";
  flag = value.get<bool>();
  return nullptr;
}

}  // namespace

std::string to_json(const Schedule& schedule) {
  Json json{{"schema", schema}};
  for_fields(schedule, [&](const char* name, const auto& field) {
    if (field) json[name] = write(*field);
  });
  return json.dump(2) + '\n';
}

Schedule parse_schedule(std::string_view text) {
  const auto shallow = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 1)
      throw InputError(
          "the schedule has a nested value; each field is a number, a name, true or false");
    return true;
  };
  Json json;
  try {
    json = Json::parse(text, shallow);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("the schedule is not JSON in UTF-8: {}", error.what()));
  }
  if (!json.is_object() || !json.contains("schema"))
    throw InputError("the schedule has no \"schema\"; use one that Sluice saved");
  if (json["schema"] != schema) {
    throw InputError(
        fmt::format("the schedule has schema {}, but this Sluice reads {}; update Sluice",
                    json["schema"].dump(), schema));
  }
  json.erase("schema");

  Schedule schedule;
  for_fields(schedule, [&](const char* name, auto& field) {
    if (!json.contains(name)) return;
    if (const char* expected = read(json[name], field)) {
      throw InputError(
          fmt::format("the schedule's {} is {}; make it {}", name, json[name].dump(), expected));
    }
    json.erase(name);
  });
  if (!json.empty())
    throw InputError(fmt::format("the schedule has an unknown field {}; correct or remove it",
                                 Json(json.begin().key()).dump()));
  detail::check(schedule);
  return schedule;
}

void save(const Schedule& schedule, const std::filesystem::path& path) {
  const std::string text = to_json(schedule);
  const auto writer = write_file(path).open();
  writer->write(0, std::as_bytes(std::span(text)));
  writer->finish(text.size());
}

Schedule load_schedule(const std::filesystem::path& path) {
  const Source file = read_file(path);
  try {
    if (file.bytes > most_bytes)
      throw InputError("it is too large to be a schedule; use one that Sluice saved");
    std::string text(file.bytes, '\0');
    file.open()->read(0, std::as_writable_bytes(std::span(text)));
    return parse_schedule(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace sluice
