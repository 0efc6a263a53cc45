#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include <sluice/error.hpp>

namespace sluice {

/// A temporary file cannot be made. The message names the folder and the cause.
class NoTemporaryFile : public Error {
 public:
  using Error::Error;
};

/// Room on disk. The file has no name, so it vanishes even if the process is killed. Several
/// threads may read and write at once.
class TemporaryFile {
 public:
  /// With no `folder` it is in `$TMPDIR`, or else in /var/tmp, since /tmp is often memory. Throws
  /// `NoTemporaryFile`, also if the disk has fewer than `bytes` free.
  explicit TemporaryFile(std::uint64_t bytes, const std::filesystem::path& folder = {});
  ~TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  /// These two throw `Error`.
  void write(std::uint64_t offset, std::span<const std::byte> from) const;
  void read(std::uint64_t offset, std::span<std::byte> into) const;

 private:
  std::string folder_;
  /// What a user can do about a full disk.
  std::string way_out_;
  int descriptor_ = -1;
};

}  // namespace sluice
