#include "model/saved.hpp"

#include <fmt/format.h>

#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>
#include <sluice/units.hpp>

namespace sluice::detail {
namespace {

constexpr std::uint64_t most_bytes = 64_KiB;
constexpr int most_nesting = 8;

Json parse(const Source& file) {
  if (file.bytes > most_bytes) {
    throw InputError(
        fmt::format("it has more than {}; use a file that Sluice saved", format_size(most_bytes)));
  }
  std::string text(file.bytes, '\0');
  file.open()->read(0, std::as_writable_bytes(std::span(text)));
  // Copying or printing a value recurses, so deep nesting could overflow the stack.
  const auto shallow = [](int depth, Json::parse_event_t, Json&) {
    if (depth > most_nesting)
      throw InputError("its values are nested too deeply; use a file that Sluice saved");
    return true;
  };
  try {
    return Json::parse(text, shallow);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("it is not JSON in UTF-8: {}", error.what()));
  }
}

void check_schema(const Json& json, int schema) {
  const auto found = json.find("schema");
  if (found != json.end() && *found == schema) return;
  if (found == json.end() || !found->is_number_unsigned() || *found < schema)
    throw InputError("it has no valid \"schema\"; use a file that Sluice saved");
  throw InputError(fmt::format("it has schema {}, but this Sluice reads {}; update Sluice",
                               found->dump(), schema));
}

}  // namespace

void load_json(const std::filesystem::path& path, std::string_view what, int schema,
               const std::function<void(Json&)>& read) {
  const Source file = read_file(path);
  try {
    Json json = parse(file);
    check_schema(json, schema);
    json.erase("schema");
    read(json);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{} cannot be loaded as a {}: {}", path.string(), what, error.what()));
  }
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void save_json(const std::filesystem::path& path, const Json& json) {
  const std::string text = to_text(json);
  const auto writer = write_file(path).open();
  writer->write(0, std::as_bytes(std::span(text)));
  writer->finish(text.size());
}

}  // namespace sluice::detail
