#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include <sluice/device/device.hpp>

// `std::source_location::current()`. nvcc 12.4 crashes on that where an `emplace` calls the
// constructor below, so older toolkits leave the work to the host compiler, whose `source_location`
// is just the pointer that the builtin gives.
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 8
#define SLUICE_CALLER \
  std::bit_cast<std::source_location>(static_cast<const void*>(__builtin_source_location()))
#else
#define SLUICE_CALLER std::source_location::current()
#endif

namespace sluice {

struct BufferOptions {
  /// `device`, `pinned`, `managed` or `pageable`.
  Memory memory = Memory::device;
  /// For traces and race reports.
  std::string name = "buffer";
};

namespace detail {
void check_within(std::uint64_t first, std::uint64_t count, std::uint64_t size);
std::shared_ptr<void> allocate(const Device& device, std::uint64_t bytes,
                               const BufferOptions& options, std::source_location where);
}  // namespace detail

/// Owns uninitialised values, aligned to 256 bytes. Freeing it waits for the device, so no copy
/// outlives it.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>, "a Buffer's values are copied as bytes");

 public:
  Buffer() = default;

  /// Throws `OutOfMemory`; also for more managed memory than the device has free, which can hang
  /// a GPU.
  Buffer(const Device& device, Count size, const BufferOptions& options = {},
         std::source_location where = SLUICE_CALLER)
      : memory_(detail::allocate(device, checked_product(size, sizeof(T), options.name), options,
                                 where)),
        size_(size) {}

  Buffer(Buffer&& other) noexcept
      : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  /// Only a kernel or a copy may touch the values in `device` memory.
  T* data() const { return static_cast<T*>(memory_.get()); }
  std::size_t size() const { return size_; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](std::size_t index) const { return data()[index]; }

  std::span<T> span() const { return {data(), size_}; }
  /// Throws `InputError` for a range that passes the end.
  std::span<T> span(Count first, Count count) const {
    detail::check_within(first, count, size_);
    return span().subspan(first, count);
  }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
};

}  // namespace sluice

#undef SLUICE_CALLER
