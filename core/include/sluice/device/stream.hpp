#pragma once

#include <cstdint>
#include <memory>
#include <source_location>
#include <string>

#include <sluice/device/access.hpp>
#include <sluice/device/device.hpp>
#include <sluice/device/event.hpp>
#include <sluice/device/kernel.hpp>

namespace sluice {

struct StreamOptions {
  /// For traces and profilers.
  std::string name = "stream";
  /// A blocking stream takes turns with the default stream, as those of `cudaStreamCreate` do.
  bool blocking = false;
};

/// `rows` runs of `bytes` each, whose starts are a pitch apart. A pitch of 0 means `bytes`.
struct Copy {
  void* to = nullptr;
  const void* from = nullptr;
  std::uint64_t bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t to_pitch = 0;
  std::uint64_t from_pitch = 0;
};

namespace detail {
void check_same_size(std::uint64_t to_bytes, std::uint64_t from_bytes);
}

/// A queue of work that runs in order. Calls return at once and borrow their memory until the work
/// has ended. A call that fails throws `DeviceError`.
class Stream {
  using Where = std::source_location;

 public:
  explicit Stream(const Device& device, StreamOptions options = {});
  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) noexcept = default;

  /// CUDA's legacy default stream.
  static Stream default_stream(const Device& device);

  /// A `cudaStream_t` of your own, which must outlive the result and is never destroyed by it. Null
  /// and `cudaStreamLegacy` give `default_stream`, under that stream's name. `cudaStreamPerThread`
  /// is the stream of whichever thread makes each call. Throws `InputError` on the `cpu` backend,
  /// and for a stream of another GPU or context.
  static Stream borrow(const Device& device, CudaStream handle, std::string name = "borrowed");

  /// `cudaMemcpyAsync`, in whichever direction the ranges lie. With pageable memory it blocks the
  /// calling thread. Throws `InputError` if the sizes differ.
  template <Borrowed To, Borrowed From>
  void copy(To&& to, From&& from, Where where = Where::current()) const {
    detail::check_same_size(bytes_of(to), bytes_of(from));
    copy({.to = std::ranges::data(to), .from = std::ranges::data(from), .bytes = bytes_of(to)},
         where);
  }
  /// The same for bare addresses, or for pitched rows.
  void copy(const Copy& copy, Where where = Where::current()) const;

  /// Keeps a copy of the kernel until it has run. Throws `InputError` if it has no body for this
  /// backend.
  void launch(const Kernel& kernel, Where where = Where::current()) const;

  /// Places the event after the work so far. This and `wait` throw `InputError` for an event of a
  /// device that was not opened together with the stream's.
  void record(Event& event, Where where = Where::current()) const;
  /// Later work on this stream waits for the event's latest record so far. If the event has never
  /// been recorded, there is nothing to wait for.
  void wait(const Event& event, Where where = Where::current()) const;
  /// Waits for the work so far.
  void synchronize(Where where = Where::current()) const;

  const Device& device() const { return device_; }
  const std::string& name() const { return name_; }
  Lane::Kind kind() const { return kind_; }
  /// On `cuda`, for CUDA's own calls. The `Stream` still owns the handle, unless it borrowed it.
  CudaStream handle() const { return handle_.get(); }

 private:
  Stream(Device device, std::string name, Lane::Kind kind);
  Stream(Device device, std::string name, Lane::Kind kind, CudaStream borrowed);

  Device device_;
  std::string name_;
  Lane::Kind kind_;
  std::shared_ptr<CUstream_st> handle_;
};

}  // namespace sluice
