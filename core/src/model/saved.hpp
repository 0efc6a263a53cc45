#pragma once

// Schedules and profiles are saved as small JSON objects, whose "schema" is their version.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace sluice::detail {

using Json = nlohmann::ordered_json;

/// Hands `read` the object without its "schema", which must be `schema`. An `InputError`, also one
/// from `read`, names the file and `what` it should be.
void load_json(const std::filesystem::path& path, std::string_view what, int schema,
               const std::function<void(Json&)>& read);

/// Indented, and with a line's end. Text that is not UTF-8 is mended.
std::string to_text(const Json& json);

/// Leaves an existing file as it was if it fails.
void save_json(const std::filesystem::path& path, const Json& json);

}  // namespace sluice::detail
