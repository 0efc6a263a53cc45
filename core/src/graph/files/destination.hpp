#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace sluice::detail {

/// What the name of an output stands for, once its symbolic links have been followed.
struct Destination {
  enum class Kind {
    /// A regular file, or none yet. A new file takes its name.
    replaced,
    /// A regular file that this process has open, as after `> file`. It is written from the
    /// descriptor's position on.
    open_file,
    /// A pipe, a socket, a device, or an open file that is appended to. It is written in order.
    stream
  };

  Kind kind = Kind::replaced;
  /// As it was given, for messages.
  std::filesystem::path name{};
  /// Absolute, and not a symbolic link, unless it names a descriptor.
  std::filesystem::path path{};
  /// Set for a name such as /dev/stdout.
  std::optional<int> descriptor{};
  /// The same for all names of one file or pipe. Empty for a device, which can take any number of
  /// outputs.
  std::string identity{};
};

/// Throws `InputError` if `name` cannot be written, or is a file that cannot be replaced.
Destination find_destination(const std::filesystem::path& name);

}  // namespace sluice::detail
