#pragma once

#include <cstdint>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/device/stream.hpp>
#include <sluice/pipeline/runtime.hpp>

namespace sluice::detail {

/// What a timed trace did in all.
struct Totals {
  explicit Totals(const Trace& trace);

  std::uint64_t upload_bytes = 0;
  std::uint64_t download_bytes = 0;
  double kernels_ms = 0;
};

/// The runtime's devices, with each GPU only once.
std::vector<Device> distinct_devices(const Runtime& runtime);

/// The link's part of the floor: as many bytes as a job moves, copied both ways at once between
/// scratch buffers, and shared evenly among the devices. The scratch is of the job's size, since a
/// small one would stay in the host's cache.
class BareCopies {
 public:
  /// Makes do with less scratch if it must. Throws `OutOfMemory` if it gets none.
  BareCopies(const std::vector<Device>& devices, const Totals& job);

  /// The copy sizes that are worth trying.
  std::vector<std::uint64_t> sizes() const;
  double time_ms(std::uint64_t copy_bytes) const;

 private:
  struct Direction {
    Stream stream;
    bool upload;
    std::uint64_t bytes;
    Buffer<std::byte> host{};
    Buffer<std::byte> device{};
  };

  std::vector<Direction> directions_;
};

}  // namespace sluice::detail
