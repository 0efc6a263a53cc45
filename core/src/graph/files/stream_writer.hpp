#pragma once

#include <atomic>
#include <cstdint>

#include <sluice/graph/sink.hpp>

#include "graph/files/descriptor.hpp"
#include "graph/files/destination.hpp"

namespace sluice::detail {

/// If set, a pipe with no reader raises SIGPIPE, as is the custom among commands. Otherwise it is
/// an `Error`, since a library may not end its user's process.
inline std::atomic<bool> closed_pipe_raises_signal = false;

/// Writes in order to a pipe, a socket, a device, or the end of an open file. The other side may
/// stall for ever, so no call blocks in the kernel: each waits for room itself, and throws
/// `Cancelled` if `task_stop_token` stops meanwhile.
class StreamWriter final : public Writer {
 public:
  explicit StreamWriter(Destination destination);

  void write(std::uint64_t offset, std::span<const std::byte> from) override;
  void finish(std::uint64_t bytes) override;

  /// After this, a write of up to PIPE_BUF bytes does not block.
  void wait_for_room();

 private:
  void open_by_name();
  void share(int descriptor);

  const Destination to_;
  /// Not open while a named pipe has no reader yet.
  Descriptor file_;
  /// The most bytes that one call can write without the risk of blocking.
  std::size_t most_at_once_ = SIZE_MAX;
};

}  // namespace sluice::detail
