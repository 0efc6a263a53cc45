#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <sluice/capture/capture.hpp>

namespace sluice::capture {

/// A function on a stack. Either string is empty where it is not known.
struct Frame {
  /// Demangled.
  std::string function{};
  /// "/home/me/a.cu:41".
  std::string line{};
};

/// For some offsets into a program or library, the functions there, the innermost inlined one
/// first.
using Symbolizer = std::function<std::map<std::uint64_t, std::vector<Frame>>(
    const std::string& file, const std::set<std::uint64_t>& offsets)>;

/// The text of a capture, from the tracer's logs. Their stacks and symbols mean something only on
/// this machine, so those become lines of source and names. `header` has no processes.
std::string assemble(const Capture& header, const std::vector<std::filesystem::path>& logs,
                     const Symbolizer& symbolize);

}  // namespace sluice::capture
