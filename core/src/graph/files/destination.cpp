#include "graph/files/destination.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "graph/files/descriptor.hpp"

namespace sluice::detail {
namespace {

namespace fs = std::filesystem;

/// Whether `path`, whose folder is canonical, is some process's /proc/PID/fd/N.
bool names_descriptor(const fs::path& path) {
  return path.native().starts_with("/proc/") && path.parent_path().filename() == "fd";
}

bool is_in_this_process(const fs::path& proc_path) {
  std::error_code ignored;
  return proc_path.native().starts_with(fs::canonical("/proc/self", ignored).native() + '/');
}

/// Unlike `fs::canonical`, this follows a link to a file that is not there yet, and stops at the
/// name of a descriptor.
fs::path follow_links(const fs::path& name) {
  constexpr int most_links = 40;
  std::error_code failed;
  fs::path path = fs::absolute(name, failed);
  for (int links = 0; !failed && links <= most_links; ++links) {
    path = fs::canonical(path.parent_path(), failed) / path.filename();
    if (failed) break;
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link || names_descriptor(path)) return path;
    path = path.parent_path() / target;
  }
  errno = failed ? failed.value() : ELOOP;
  throw_errno<InputError>("write", name);
}

/// Why `rename` would refuse to put a new file in the place of `path`; empty if it would not.
std::string why_not_replaceable(const fs::path& path) {
  struct statx file{};
  struct statx folder{};
  ::statx(AT_FDCWD, path.c_str(), 0, STATX_UID, &file);
  ::statx(AT_FDCWD, path.parent_path().c_str(), 0, STATX_UID | STATX_MODE, &folder);
  if (::eaccess(path.parent_path().c_str(), W_OK | X_OK) != 0)
    return "no new file can be made in its folder, " + path.parent_path().string();
  if (((file.stx_attributes | folder.stx_attributes) & STATX_ATTR_APPEND) != 0)
    return "it or its folder is append-only";
  if ((file.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) return "it is a mount point";
  const uid_t me = ::geteuid();
  if ((folder.stx_mode & S_ISVTX) != 0 && me != 0 && me != file.stx_uid && me != folder.stx_uid)
    return "it is another user's, in a folder with the sticky bit";
  return {};
}

Destination own_descriptor(Destination to, bool is_regular) {
  to.descriptor = std::stoi(to.path.filename());
  const int flags = ::fcntl(*to.descriptor, F_GETFL);
  if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
    throw InputError(fmt::format("cannot write {}: it is open only for reading; name another file",
                                 to.name.string()));
  }
  if (is_regular && (flags & O_APPEND) == 0) to.kind = Destination::Kind::open_file;
  return to;
}

}  // namespace

Destination find_destination(const fs::path& name) {
  // The kernel follows the links first, since it refuses some that `follow_links` could read:
  // another user's, in a folder such as /tmp.
  struct stat status{};
  const bool exists = ::stat(name.c_str(), &status) == 0;
  if (!name.has_filename() || S_ISDIR(status.st_mode)) {
    throw InputError(
        fmt::format("cannot write \"{}\": it is a folder; name a file", name.string()));
  }
  if (!exists && errno != ENOENT) throw_errno<InputError>("write", name);

  Destination to{.name = name, .path = follow_links(name)};
  const bool is_open = names_descriptor(to.path);
  const bool is_regular = S_ISREG(status.st_mode);
  if (is_open && !exists) {
    throw InputError(
        fmt::format("cannot write {}: that descriptor is not open; name a file", name.string()));
  }
  if (is_open || (exists && !is_regular)) to.kind = Destination::Kind::stream;
  std::error_code ignored;
  if (!S_ISCHR(status.st_mode))
    to.identity = is_open ? fs::read_symlink(to.path, ignored) : to.path;
  if (is_open && is_in_this_process(to.path)) return own_descriptor(std::move(to), is_regular);

  if (::eaccess((exists ? to.path : to.path.parent_path()).c_str(), W_OK) != 0)
    throw_errno<InputError>("write", name);
  if (!is_regular || is_open) return to;
  if (const std::string cause = why_not_replaceable(to.path); !cause.empty()) {
    throw InputError(
        fmt::format("cannot replace {}: {}; write under another name, and copy that over it",
                    name.string(), cause));
  }
  return to;
}

}  // namespace sluice::detail
