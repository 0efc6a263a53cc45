#include "graph/files/replacement.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>
#include <random>

#include <sluice/error.hpp>

#include "graph/files/permissions.hpp"

namespace sluice::detail {

Replacement::Replacement(Destination destination, std::optional<Joint> joint)
    : to_(std::move(destination)),
      beside_(to_.path.parent_path() /
              fmt::format(".sluice-{:08x}.part", joint ? joint->key : std::random_device{}())),
      follows_(joint && !joint->owner) {
  follows_ ? open_owners_file() : create(joint.has_value());
  if (!file_.is_open()) throw_errno<InputError>("write", to_.name);
}

Replacement::~Replacement() {
  if (named_) ::unlink(beside_.c_str());
}

void Replacement::create(bool shared) {
  // The old file may be private, so its successor is too until it has the same permissions.
  const mode_t mode = ::access(to_.path.c_str(), F_OK) == 0 ? 0600 : 0666;
  // A file with no name vanishes even if the process is killed. Not every file system has them.
  if (!shared && ::access("/proc/self/fd", X_OK) == 0) {
    file_ =
        Descriptor(::open(beside_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  }
  if (file_.is_open()) return;
  file_ = Descriptor(::open(beside_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  named_ = true;
}

void Replacement::open_owners_file() {
  file_ = Descriptor(::open(beside_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file_.is_open() && errno == ENOENT) {
    throw InputError(fmt::format(
        "{} is in a folder that rank 0 does not share; write to a file system that all ranks see",
        to_.name.string()));
  }
  named_ = true;
}

void Replacement::write(std::uint64_t offset, std::span<const std::byte> from) {
  file_.write_at(offset, from, to_.name);
}

Writer::Commit Replacement::finish_deferred(std::uint64_t /*bytes*/) {
  if (!named_ && ::linkat(AT_FDCWD, file_.proc_name().c_str(), AT_FDCWD, beside_.c_str(),
                          AT_SYMLINK_FOLLOW) != 0) {
    throw_errno<Error>("write", to_.name);
  }
  named_ = true;
  if (!follows_) {
    // The run may have been long. If the name can no longer be taken, this is the last moment at
    // which the run's other outputs can still be left as they were.
    find_destination(to_.path);
    inherit_permissions(file_, to_.path);
  }
  if (!file_.close()) throw_errno<Error>("write", to_.name);
  return [this] {
    if (!follows_ && std::rename(beside_.c_str(), to_.path.c_str()) != 0)
      throw_errno<Error>("replace", to_.name);
    named_ = false;
  };
}

}  // namespace sluice::detail
