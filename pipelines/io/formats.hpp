#pragma once

#include <sluice/command/inputs.hpp>

#include "io/arrays.hpp"

namespace sluice::io {

/// The formats of docs/formats.md, for the command.
inline command::Formats formats() {
  const auto open = [](const std::filesystem::path& path, const command::Raw& raw) {
    const ArrayFile file = open_array(path, {raw.type, raw.shape}, raw.note);
    return command::Input{.array = file.array,
                          .source = file.source,
                          .self_described = !file.raw,
                          .appearance = file.appearance};
  };
  const auto create = [](const std::filesystem::path& path, const Array& array) {
    return create_array(path, array);
  };
  return {.open = open, .create = create, .create_with_appearance = create_array};
}

}  // namespace sluice::io
