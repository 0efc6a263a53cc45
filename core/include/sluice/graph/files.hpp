#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>

namespace sluice {

/// `bytes` of a file from `offset` on, or all the rest, which a pipeline's plan then follows as the
/// file grows between runs. Workers read it in parallel, straight into the pinned ring. Throws
/// `InputError` if the file is missing or too short, now or during a run.
///
/// `path` may be a pipe, or `-` for standard input unless a file has that name. With `bytes`, a
/// pipe is read in order as the run goes. Without, it is first copied by `make_seekable`, so that
/// `Source::bytes` is true.
Source read_file(const std::filesystem::path& path, std::uint64_t offset = 0,
                 std::optional<std::uint64_t> bytes = {});

/// The same for a whole file, but a pipe is never copied: its length is `Source::unknown`, and a
/// pipeline runs until it ends. Only the first 32 MiB of a pipe can be read a second time.
Source read_in_order(const std::filesystem::path& path);

/// A file that is written beside `path` and takes that name only in `Writer::finish`, so a failed
/// run leaves an existing file as it was, also when it is the input. It keeps that file's owner and
/// permissions. A pipe, a device, or the name of an open descriptor such as /dev/stdout, is written
/// as it is. Throws `InputError` if `path` cannot be written or replaced; a write that fails later,
/// as on a full disk or a closed pipe, throws `Error`.
Sink write_file(const std::filesystem::path& path);

}  // namespace sluice
