#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include <sluice/device/access.hpp>
#include <sluice/device/device.hpp>

namespace sluice {

namespace detail {
void* allocate_pinned(const Device& device, std::uint64_t bytes);
void release_pinned(const Device& device, void* data) noexcept;
std::shared_ptr<void> pin(const Device& device, const void* data, std::uint64_t bytes);
}  // namespace detail

/// Puts a standard container in pinned memory. Pinning is slow, so reserve once and reuse.
template <class T>
class PinnedAllocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  /// Opens the default device.
  PinnedAllocator() = default;
  PinnedAllocator(Device device) : device_(std::move(device)) {}
  // No move: a container goes on using an allocator that it has moved from.
  PinnedAllocator(const PinnedAllocator&) = default;
  PinnedAllocator& operator=(const PinnedAllocator&) = default;
  template <class U>
  PinnedAllocator(const PinnedAllocator<U>& other) : device_(other.device()) {}

  /// Throws `OutOfMemory`.
  T* allocate(std::size_t size) {
    return static_cast<T*>(
        detail::allocate_pinned(device_, checked_product(size, sizeof(T), "a pinned container")));
  }
  void deallocate(T* data, std::size_t /*size*/) noexcept { detail::release_pinned(device_, data); }

  const Device& device() const { return device_; }
  bool operator==(const PinnedAllocator& other) const {
    return &device_.context() == &other.device_.context();
  }

 private:
  Device device_;
};

template <class T>
using PinnedVector = std::vector<T, PinnedAllocator<T>>;

/// Pins existing memory in place while it lives. That costs more than one staged run, so it pays
/// only for memory that is reused. The memory must outlive it.
class ScopedPin {
 public:
  /// Throws `OutOfMemory`, or `InputError` if part of the range is pinned already.
  template <Borrowed R>
  ScopedPin(const Device& device, R&& range)
      : pin_(detail::pin(device, std::ranges::data(range), bytes_of(range))) {}

 private:
  std::shared_ptr<void> pin_;
};

}  // namespace sluice
