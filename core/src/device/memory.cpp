#include <fmt/format.h>

#include <sluice/device/buffer.hpp>
#include <sluice/device/pinned.hpp>
#include <sluice/error.hpp>

#include "device/context.hpp"

namespace sluice::detail {

void check_within(std::uint64_t first, std::uint64_t count, std::uint64_t size) {
  if (first > size || count > size - first) {
    throw InputError(
        fmt::format("{} values from index {} pass the end of a buffer of {}; shorten the range",
                    count, first, size));
  }
}

std::shared_ptr<void> allocate(const Device& device, std::uint64_t bytes,
                               const BufferOptions& options, std::source_location where) {
  if (bytes == 0) return {};
  return {device.context().allocate(device.index(), bytes, options.memory, options.name, where),
          [=](void* data) { device.context().release(device.index(), data, where); }};
}

void* allocate_pinned(const Device& device, std::uint64_t bytes) {
  if (bytes == 0) return nullptr;
  return device.context().allocate(device.index(), bytes, Memory::pinned, "a pinned container", {});
}

void release_pinned(const Device& device, void* data) noexcept {
  if (data != nullptr) device.context().release(device.index(), data);
}

std::shared_ptr<void> pin(const Device& device, const void* data, std::uint64_t bytes) {
  if (bytes == 0) return {};
  void* const range = const_cast<void*>(data);
  device.context().backend().pin(device.index(), range, bytes);
  return {range, [=](void* pinned) { device.context().backend().unpin(device.index(), pinned); }};
}

}  // namespace sluice::detail
