#pragma once

#include <sluice/command/inputs.hpp>

#include <sluice/io.hpp>

namespace sluice::io {

/// The formats of docs/formats.md, for the command.
inline command::Formats formats() {
  const auto open_input = [](const std::filesystem::path& path, const command::Raw& raw) {
    const ArrayFile file = open(path, {raw.type, raw.shape}, raw.note);
    return command::Input{.array = file.array,
                          .source = file.source,
                          .self_described = !file.raw,
                          .appearance = file.appearance};
  };
  const auto create_output = [](const auto&... arguments) { return create(arguments...); };
  const auto is_input = [](const std::filesystem::path& path, const command::Raw& raw) {
    return recognises(path, {raw.type, raw.shape});
  };
  return {.open = open_input,
          .create = create_output,
          .create_with_appearance = create_output,
          .recognises = is_input};
}

}  // namespace sluice::io
