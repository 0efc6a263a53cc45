#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>

namespace sluice {

/// `bytes` of a file from `offset` on, or all the rest. Workers read it in parallel, straight into
/// the pinned ring. Throws `InputError` if the file is missing or too short, now or during a run.
Source read_file(const std::filesystem::path& path, std::uint64_t offset = 0,
                 std::optional<std::uint64_t> bytes = {});

/// A file that is written beside `path` and takes that name only in `Writer::finish`, so a failed
/// run leaves an existing file as it was, also when it is the input. A pipe or a device is written
/// as it is, in order. Throws `InputError` if `path` cannot be written; a write that fails later,
/// as on a full disk, throws `Error`.
Sink write_file(const std::filesystem::path& path);

}  // namespace sluice
