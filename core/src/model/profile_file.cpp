#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include <sluice/error.hpp>
#include <sluice/model/profile.hpp>

#include "model/fields.hpp"
#include "model/saved.hpp"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using detail::Json;

constexpr int profile_schema = 1;

[[noreturn]] void refuse(std::string_view cause) {
  throw InputError(fmt::format("{}; write one with sluice info --save", cause));
}

const Json& member(const Json& object, std::string_view key) {
  static const Json nothing;
  const auto found = object.find(std::string(key));
  return found == object.end() ? nothing : *found;
}

Figure read_figure(const Json& figures, std::string_view key) {
  using enum Figure::Origin;
  const Json& figure = member(figures, key);
  const Json& value = member(figure, "value");
  if (!value.is_number()) refuse(fmt::format("{} has no number as its value", key));
  for (const auto origin : {assumed, data_sheet, measured}) {
    if (member(figure, "origin") == std::string(to_string(origin)))
      return {value.get<double>(), origin};
  }
  refuse(fmt::format("the origin of {} is not measured, data sheet or assumed", key));
}

}  // namespace

Profile Profile::load(const fs::path& name_or_path) {
  const auto& path = name_or_path;
  const auto known = names();
  if (std::ranges::find(known, path.string()) != known.end()) return named(path.string());
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
    throw InputError(
        fmt::format("\"{}\" is neither a profile nor a readable file; choose one of "
                    "{}, or a file from sluice info --save",
                    path.string(), fmt::join(known, ", ")));
  }

  Profile profile;
  detail::load_json(path, "profile", profile_schema, [&](const Json& json) {
    if (!member(json, "name").is_string()) refuse("it has no name");
    profile.name = member(json, "name").get<std::string>();
    if (profile.name.find_first_of("\r\n") != std::string::npos)
      refuse("its name has a line break");
    const Json& figures = member(json, "figures");
    for (const auto& field : detail::profile_fields) {
      const bool left_out = field.or_else != nullptr && member(figures, field.key).is_null();
      profile.*field.figure =
          left_out ? Figure{field.or_else(profile)} : read_figure(figures, field.key);
    }
    profile.check();
  });
  return profile;
}

void Profile::save(const fs::path& path) const {
  check();
  Json json{{"schema", profile_schema}, {"name", name}};
  for (const auto& [key, figure] : figures()) {
    json["figures"][std::string(key)] = {{"value", figure.value},
                                         {"origin", to_string(figure.origin)}};
  }
  detail::save_json(path, json);
}

}  // namespace sluice
