#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/trace/trace.hpp>
#include <sluice/units.hpp>

namespace sluice {

namespace detail {
class Context;
}

enum class Backend { cuda, cpu };

/// "cuda" or "cpu".
std::string_view to_string(Backend backend);

struct DeviceOptions {
  /// Unset: what the environment variable SLUICE_BACKEND names; or else `cuda`, or `cpu` with one
  /// warning where no GPU can be used. If `cuda` is asked for by name, it never falls back to
  /// `cpu`.
  std::optional<Backend> backend{};
  /// The devices, by CUDA's numbers. A device may appear twice. Empty: the calling thread's current
  /// device.
  std::vector<int> devices{};
  /// `cpu` only: run the deferred work in a random legal order, drawn from this seed.
  std::optional<std::uint64_t> shuffle{};
};

struct DeviceProperties {
  std::string name{};
  /// CUDA's number for it.
  int ordinal = 0;
  /// 90 for sm_90; 0 on `cpu`.
  int architecture = 0;
  int multiprocessors = 0;
  int copy_engines = 0;
  /// In bytes.
  std::uint64_t memory = 0;
  /// The host's NUMA node that it is attached to, where that is known.
  std::optional<int> numa_node{};
};

/// What Sluice has taken of one kind of memory, for all devices that were opened together.
struct MemoryUse {
  /// So far, the freed ones included.
  std::uint64_t allocations = 0;
  /// Held now.
  std::uint64_t bytes = 0;
  std::uint64_t peak_bytes = 0;
};

/// A shared handle to one GPU, or to a device of the `cpu` backend. No call changes the caller's
/// current CUDA device. A call that fails throws `DeviceError`.
class Device {
 public:
  /// The first of `open(options)`.
  explicit Device(const DeviceOptions& options = {});
  Device(std::shared_ptr<detail::Context> context, std::uint32_t index);

  /// Devices that can wait on each other's events and share a trace. Throws `DeviceError`, which
  /// says what is missing, if `cuda` was named and cannot be used; and `InputError` for a device
  /// that is not there.
  static std::vector<Device> open(const DeviceOptions& options = {});

  /// How many GPUs CUDA sees; 0 where it cannot be used.
  static int gpus();

  Backend backend() const;
  /// Its place among the devices that were opened together.
  std::uint32_t index() const { return index_; }
  const DeviceProperties& properties() const;
  /// In bytes, as the driver counts them now.
  std::uint64_t free_memory() const;
  MemoryUse memory_use(Memory memory) const;

  /// The kind of memory that a whole range is.
  Memory memory_of(const void* data, std::uint64_t bytes) const;

  /// Waits for all of its streams, as `cudaDeviceSynchronize` does.
  void synchronize(std::source_location where = std::source_location::current()) const;

  detail::Context& context() const { return *context_; }

 private:
  std::shared_ptr<detail::Context> context_;
  std::uint32_t index_;
};

}  // namespace sluice
