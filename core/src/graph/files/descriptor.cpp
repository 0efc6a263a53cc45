#include "graph/files/descriptor.hpp"

#include <sluice/error.hpp>

namespace sluice::detail {

void Descriptor::write_at(std::uint64_t offset, std::span<const std::byte> from,
                          const std::filesystem::path& path) const {
  while (!from.empty()) {
    const auto put = ::pwrite(number_, from.data(), from.size(), static_cast<off_t>(offset));
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) throw_errno<Error>("write", path);
    offset += static_cast<std::uint64_t>(put);
    from = from.subspan(static_cast<std::size_t>(put));
  }
}

}  // namespace sluice::detail
