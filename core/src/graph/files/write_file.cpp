#include <fcntl.h>
#include <fmt/format.h>

#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>

#include "graph/files/replacement.hpp"
#include "graph/files/stream_writer.hpp"

namespace sluice {
namespace {

using detail::Destination;

/// Writes in any order behind the position of a descriptor, and in the end moves that position as
/// writing in order would have.
class OpenFileWriter final : public Writer {
 public:
  explicit OpenFileWriter(const Destination& to)
      : name_(to.name),
        file_(::fcntl(*to.descriptor, F_DUPFD_CLOEXEC, 0)),
        start_(::lseek(file_.number(), 0, SEEK_CUR)) {
    if (start_ < 0) detail::throw_errno<Error>("write", name_);
  }

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    file_.write_at(static_cast<std::uint64_t>(start_) + offset, from, name_);
  }

  void finish(std::uint64_t bytes) override {
    if (::lseek(file_.number(), start_ + static_cast<off_t>(bytes), SEEK_SET) < 0)
      detail::throw_errno<Error>("write", name_);
  }

 private:
  std::filesystem::path name_;
  detail::Descriptor file_;
  off_t start_;
};

std::unique_ptr<Writer> open_writer(Destination to, bool seekable,
                                    std::optional<detail::Joint> joint) {
  if (to.kind == Destination::Kind::replaced)
    return std::make_unique<detail::Replacement>(std::move(to), joint);
  if (to.kind == Destination::Kind::open_file) return std::make_unique<OpenFileWriter>(to);
  if (seekable) {
    throw InputError(
        fmt::format("{} was a file, but can now only be written in order; call write_file again",
                    to.name.string()));
  }
  return std::make_unique<detail::StreamWriter>(std::move(to));
}

}  // namespace

Sink write_file(const std::filesystem::path& path) {
  const Destination to = detail::find_destination(path);
  const bool seekable = to.kind != Destination::Kind::stream;
  const auto next = std::make_shared<std::optional<detail::Joint>>();
  // Each run looks the path up again, since its links or its permissions may have changed.
  const auto open = [=] {
    return open_writer(detail::find_destination(path), seekable,
                       *next ? std::exchange(*next, {}) : std::nullopt);
  };
  Sink sink{.name = path.string(),
            .open = open,
            .seekable = seekable,
            .identity = to.identity,
            .is_descriptor = to.descriptor.has_value()};
  // Each process has descriptors of its own, so several cannot share one of those.
  if (to.kind != Destination::Kind::open_file)
    sink.join = [next](std::uint64_t key, bool owner) { *next = {key, owner}; };
  return sink;
}

}  // namespace sluice
