#pragma once

#include <cstdint>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/detail/needs_cxx20.hpp>

namespace sluice {

enum class Memory {
  pageable,
  pinned,
  /// A range of which only a part is pinned, or that spans two registrations.
  partly_pinned,
  managed,
  device,
};

/// "pageable", "partly pinned".
std::string_view to_string(Memory memory);

/// What a kernel or host task is expected to take. The model charges the larger of the arithmetic
/// and the memory traffic at a profile's rates, plus `ms`.
struct Cost {
  /// Simple arithmetic instructions; a fused multiply-add is one.
  double operations = 0;
  /// Bytes read and written.
  double bytes = 0;
  /// Time that is known outright.
  double ms = 0;
};

/// A line along which operations run.
struct Lane {
  enum class Kind {
    /// A thread that issues work. Lane 0 of every trace is one.
    issuer,
    non_blocking_stream,
    /// Takes turns with its device's default stream.
    blocking_stream,
    default_stream,
    /// A source's or sink's own thread.
    thread,
    /// The pool of worker threads: the one lane whose operations have no order of their own.
    workers,
  };

  Kind kind = Kind::issuer;
  std::string name{};
  std::uint32_t device = 0;
};

/// A named range of memory, so that reports can say "bytes 0 to 4096 of staging".
struct TracedBuffer {
  std::string name{};
  Memory memory = Memory::pageable;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

struct TracedAccess {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool writes = false;
  /// An index into `Trace::buffers`, where the memory has a name.
  std::optional<std::uint32_t> buffer{};
  /// Nobody declared it: it is inferred from a kernel's pointer argument.
  bool guessed = false;
};

/// An index into `Trace::operations`.
using OperationId = std::uint32_t;

/// Milliseconds from the start of the trace.
struct Interval {
  double start = 0;
  double end = 0;

  double length() const { return end - start; }
};

/// Bytes of a pipeline's input that an operation takes over the link.
struct SentInput {
  std::string name{};
  std::uint64_t bytes = 0;
  /// The same whenever the same part of the input is sent with the same values.
  std::uint64_t fingerprint = 0;
};

struct Operation {
  enum class Kind {
    // On a stream.
    upload,
    download,
    /// Within or between devices.
    device_copy,
    kernel,
    record,
    /// The stream waits for `after`, which is empty if the event had never been recorded.
    wait,

    // On a thread or the workers.
    /// A host copy between ordinary memory and the pinned ring.
    staging,
    source,
    sink,
    host_task,

    // On the issuer, which issues nothing else meanwhile.
    /// Waits for `after`: an event, a stream's last operation, or tasks.
    host_wait,
    /// Waits for every stream of `device`.
    device_wait,
    /// A read or write by the host.
    host_access,
    allocate,
    /// Waits as `device_wait` does, as `cudaFree` and `cudaFreeHost` do.
    release,
  };

  Kind kind = Kind::kernel;
  /// An index into `Trace::lanes`.
  std::uint32_t lane = 0;
  std::uint32_t device = 0;
  std::string name{};
  std::optional<std::uint64_t> chunk{};
  /// What was copied, staged or allocated.
  std::uint64_t bytes = 0;
  /// The host's side of a copy, or what was allocated. A copy to or from pageable memory holds the
  /// issuer: a download until it has ended, an upload until its source has been read.
  Memory memory = Memory::pinned;
  Cost cost{};
  /// A zero-copy kernel's own traffic over the link, towards the device and from it.
  std::uint64_t link_up = 0;
  std::uint64_t link_down = 0;
  /// How many workers can share a host operation.
  std::uint32_t parts = 1;
  /// It carries state from chunk to chunk, so it never overlaps itself.
  bool serial = false;
  std::vector<TracedAccess> accesses{};
  /// Earlier operations that must have ended. A `wait` makes its stream wait for them, and an
  /// operation on the issuer's lane blocks the issuer. Any other operation was held back in the
  /// executor's ready queue until they had ended, and the rest of its stream with it, while the
  /// issuer went on.
  std::vector<OperationId> after{};
  std::source_location where{};

  /// When it ran.
  Interval time{};
  /// When the issuer was inside the call that issued it.
  Interval call{};

  /// Of inputs and large tables that are not kept.
  std::vector<SentInput> sent{};
  /// It is the last of a plan's run, or of a pass: all later operations come after all of those.
  bool ends_run = false;

  /// The lane of the thread that made the call.
  std::uint32_t issuer = 0;
  /// Stands in for `where` if that is known only at run time: "a.cu:41", or a function's name.
  std::string site{};
  /// A wait that the planner made, for a free slot or for the end of a run.
  bool by_planner = false;
  /// Work of the host that a program does only once, such as pinning a buffer or loading a kernel.
  bool set_up = false;
  /// The issuer's own time in the call, without any waiting. Unset: what the profile says.
  std::optional<double> call_ms{};
  /// How much of the device a kernel or device copy fills, above 0 and up to 1. Another starts
  /// beside those that are running as long as they leave any room.
  double share = 1;
  /// An upload from pageable memory whose call returned as soon as CUDA had staged it.
  bool returns_early = false;

  /// Of a packed upload: the bytes that it delivered, having sent only `bytes`. Otherwise 0.
  std::uint64_t unpacked_bytes = 0;
  /// A run that is not recorded makes no call for it, since it is a part of a CUDA Graph.
  bool in_cuda_graph = false;
  /// Of a kernel. As with CUDA's streams, a lower number is more urgent.
  int priority = 0;
};

/// "a.cu:41", from the operation's `site` or else its `where`. Empty if it has neither.
std::string site_of(const Operation& operation);

/// The record of what was issued, in the issuer's program order. The calls of several issuers are
/// in the order in which they returned, so a wait on any of them comes before all later calls.
struct Trace {
  enum class Times { none, measured, simulated };

  Times times = Times::none;
  /// The GPU that was measured, or the profile that was simulated.
  std::string device{};
  /// The size of the pool of workers.
  std::uint32_t workers = 1;
  std::vector<Lane> lanes{{.kind = Lane::Kind::issuer, .name = "host"}};
  std::vector<TracedBuffer> buffers{};
  std::vector<Operation> operations{};
  /// Operations that came after the trace was full.
  std::uint64_t dropped = 0;
  /// It is of a plain CUDA program (capture/capture.hpp). Its times are then exact, its operations
  /// cost what they took, and reports speak of CUDA's calls and not of schedules.
  bool captured = false;
};

/// From the start of a timed trace's first call to the end of its last operation.
Interval extent(const Trace& trace);

}  // namespace sluice
