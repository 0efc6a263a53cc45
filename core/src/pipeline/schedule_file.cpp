#include "pipeline/schedule_file.hpp"

#include <fmt/format.h>

#include <sluice/error.hpp>

#include "pipeline/prepare/automatic_schedule.hpp"

namespace sluice {
namespace {

using detail::Json;

constexpr int schedule_schema = 1;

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
  f("split_rows", schedule.split_rows);
  f("steps_per_pass", schedule.steps_per_pass);
  f("kept_chunk", schedule.kept_chunk);
  f("pack", schedule.pack);
  f("cuda_graph", schedule.cuda_graph);
}

Json write(Count count) { return std::uint64_t{count}; }
Json write(Layout layout) { return to_string(layout); }
Json write(bool flag) { return flag; }

/// Each `read` returns null on success, and otherwise the words for what it expected.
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

Json detail::json_of(const Schedule& schedule) {
  Json json{{"schema", schedule_schema}};
  for_fields(schedule, [&](const char* name, const auto& field) {
    if (field) json[name] = write(*field);
  });
  return json;
}

Schedule Schedule::load(const std::filesystem::path& path) {
  Schedule schedule;
  detail::load_json(path, "schedule", schedule_schema, [&](Json& json) {
    for_fields(schedule, [&](const char* name, auto& field) {
      if (!json.contains(name)) return;
      if (const char* expected = read(json[name], field))
        throw InputError(
            fmt::format("its {} is {}; make it {}", name, json[name].dump(), expected));
      json.erase(name);
    });
    if (!json.empty()) {
      throw InputError(fmt::format("it has an unknown field {}; correct or remove it",
                                   Json(json.begin().key()).dump()));
    }
    detail::check(schedule);
  });
  return schedule;
}

void Schedule::save(const std::filesystem::path& path) const {
  detail::check(*this);
  detail::save_json(path, detail::json_of(*this));
}

}  // namespace sluice
