#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include <sluice/error.hpp>
#include <sluice/model/profile.hpp>

#include "model/fields.hpp"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int schema = 1;

[[noreturn]] void refuse(const fs::path& path, std::string_view cause) {
  throw InputError(fmt::format("{} is not a profile: {}; write one with sluice info --save",
                               path.string(), cause));
}

const Json& member(const Json& object, std::string_view key) {
  static const Json nothing;
  const auto found = object.find(key);
  return found == object.end() ? nothing : *found;
}

Figure read_figure(const Json& figures, std::string_view key, const fs::path& path) {
  using enum Figure::Origin;
  const Json& figure = member(figures, key);
  const Json& value = member(figure, "value");
  if (!value.is_number()) refuse(path, fmt::format("{} has no number as its value", key));
  for (const auto origin : {assumed, data_sheet, measured}) {
    if (member(figure, "origin") == to_string(origin)) return {value.get<double>(), origin};
  }
  refuse(path, fmt::format("the origin of {} is not measured, data sheet or assumed", key));
}

}  // namespace

Profile Profile::load(const fs::path& name_or_path) {
  const auto& path = name_or_path;
  const auto known = names();
  if (std::ranges::find(known, path.string()) != known.end()) return named(path.string());

  std::error_code error;
  std::ifstream file;
  if (fs::is_regular_file(path, error)) file.open(path);
  if (!file.is_open()) {
    throw InputError(
        fmt::format("\"{}\" is neither a profile nor a readable file; choose one of "
                    "{}, or a file from sluice info --save",
                    path.string(), fmt::join(known, ", ")));
  }
  const Json json = Json::parse(file, nullptr, false);
  if (json.is_discarded()) refuse(path, "it is not valid JSON");
  if (member(json, "schema") != schema) refuse(path, fmt::format("its schema is not {}", schema));
  if (!member(json, "name").is_string()) refuse(path, "it has no name");

  Profile profile{.name = member(json, "name").get<std::string>()};
  if (profile.name.find_first_of("\r\n") != std::string::npos)
    refuse(path, "its name has a line break");
  for (const auto& field : detail::profile_fields) {
    profile.*field.figure = read_figure(member(json, "figures"), field.key, path);
  }
  profile.check();
  return profile;
}

void Profile::save(const fs::path& path) const {
  check();
  Json json{{"schema", schema}, {"name", name}};
  for (const auto& [key, figure] : figures()) {
    json["figures"][key] = {{"value", figure.value}, {"origin", to_string(figure.origin)}};
  }

  // A rename would replace a link, a pipe or a device, so those are written as they are.
  std::error_code error;
  const auto type = fs::symlink_status(path, error).type();
  const bool beside = type == fs::file_type::regular || type == fs::file_type::not_found;
  const fs::path draft = beside ? fs::path(path).concat(".partial") : path;
  std::ofstream file(draft);
  file << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  file.close();
  error.assign(file ? 0 : errno, std::generic_category());
  if (file && beside) fs::rename(draft, path, error);
  if (file && !error) return;
  const std::string cause = error.message();
  if (beside) fs::remove(draft, error);
  throw InputError(fmt::format("cannot write {}: {}; choose another path", path.string(), cause));
}

}  // namespace sluice
