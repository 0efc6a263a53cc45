#include <sluice/graph/temporary_file.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <sluice/units.hpp>

namespace sluice {
namespace {

/// Repeats `call`, which is `pread` or `pwrite`, until it has moved all of `bytes`.
template <class Call, class Byte>
void move_all(Call call, int descriptor, std::uint64_t offset, std::span<Byte> bytes,
              const std::string& folder, const std::string& way_out) {
  while (!bytes.empty()) {
    const auto moved = call(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) {
      throw Error(fmt::format("a temporary file in {} failed: {}; {}", folder,
                              std::generic_category().message(moved < 0 ? errno : EIO), way_out));
    }
    offset += static_cast<std::uint64_t>(moved);
    bytes = bytes.subspan(static_cast<std::size_t>(moved));
  }
}

}  // namespace

TemporaryFile::TemporaryFile(std::uint64_t bytes, const std::filesystem::path& folder)
    : folder_(folder), way_out_("make room there") {
  if (folder.empty()) {
    const char* const named = std::getenv("TMPDIR");
    folder_ = named != nullptr && *named != '\0' ? named : "/var/tmp";
    way_out_ = "set TMPDIR to a folder with room";
  }
  const auto failure = [&](int error) {
    return NoTemporaryFile(fmt::format("{} cannot hold a temporary file of {} ({})", folder_,
                                       format_size(bytes), std::generic_category().message(error)));
  };
  std::error_code unknown;  // The space then counts as endless.
  if (std::filesystem::space(folder_, unknown).available < bytes) throw failure(ENOSPC);

  std::string path = folder_ + "/sluice-XXXXXX";
  descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw failure(errno);
  ::unlink(path.c_str());
  // Reserved room cannot run out later, and takes scattered writes faster. Not every file system
  // can reserve it.
  if (::fallocate(descriptor_, 0, 0, static_cast<off_t>(bytes)) != 0 && errno != EOPNOTSUPP) {
    const int error = errno;
    ::close(descriptor_);
    throw failure(error);
  }
}

TemporaryFile::~TemporaryFile() { ::close(descriptor_); }

void TemporaryFile::write(std::uint64_t offset, std::span<const std::byte> from) const {
  move_all(::pwrite, descriptor_, offset, from, folder_, way_out_);
}

void TemporaryFile::read(std::uint64_t offset, std::span<std::byte> into) const {
  move_all(::pread, descriptor_, offset, into, folder_, way_out_);
}

}  // namespace sluice
