#pragma once

#include <filesystem>

#include <sluice/graph/sink.hpp>

namespace sluice::io {

/// Lines of text may go by any name but one that promises another format.
Sink create_text(const std::filesystem::path& path);

}  // namespace sluice::io
