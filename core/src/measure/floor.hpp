#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/device/stream.hpp>
#include <sluice/pipeline/runtime.hpp>

namespace sluice::detail {

/// What a timed trace did in all.
struct Totals {
  explicit Totals(const Trace& trace);

  std::uint64_t upload_bytes = 0;
  /// What `upload_bytes` would be if nothing were packed.
  std::uint64_t unpacked_upload_bytes = 0;
  std::uint64_t download_bytes = 0;
  double kernels_ms = 0;
  bool by_cuda_graph = false;
};

/// The runtime's devices, with each GPU only once.
std::vector<Device> distinct_devices(const Runtime& runtime);

/// The link's part of the floor: as many bytes as a job moves, taken both ways at once between
/// scratch buffers, and shared evenly among the devices. The scratch is of the job's size, since a
/// small one would stay in the host's cache.
class BareLink {
 public:
  /// Makes do with less scratch if it must. Throws `OutOfMemory` if it gets none.
  BareLink(const std::vector<Device>& devices, const Totals& job);

  /// Each way of moving the bytes that is worth trying, as a call that returns its time: copies of
  /// several sizes, and a kernel's own loads and stores. Which is quickest depends on the host.
  std::vector<std::function<double()>> ways() const;

 private:
  struct Direction {
    Stream stream;
    bool upload;
    std::uint64_t bytes;
    Buffer<std::byte> host{};
    Buffer<std::byte> device{};
  };

  double by_copies_ms(std::uint64_t copy_bytes) const;
  double by_kernel_ms() const;

  /// Those of one device are neighbours.
  std::vector<Direction> directions_;
};

/// Reads all of one piece of pinned memory while it writes all of another. Either may be empty.
Kernel traffic_kernel(std::span<std::byte> read, std::span<std::byte> written);

}  // namespace sluice::detail
