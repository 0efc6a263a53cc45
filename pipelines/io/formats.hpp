#pragma once

#include <sluice/command/inputs.hpp>

#include "io/arrays.hpp"

namespace sluice::io {

/// The formats of docs/formats.md, for the command.
inline command::Formats formats() {
  const auto open = [](const std::filesystem::path& path, const command::Raw& raw) {
    const ArrayFile file = open_array(path, {raw.type, raw.shape});
    return command::Input{file.array, file.source};
  };
  return {open, create_array};
}

}  // namespace sluice::io
