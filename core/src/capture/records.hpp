// A capture as it is in its file, which docs/captures.md describes.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sluice/capture/capture.hpp>

namespace sluice::capture {

inline constexpr std::uint64_t schema = 1;

/// A place from which CUDA is called, together with the whole stack that leads to it.
struct Site {
  std::string api{};
  std::string where{};
};

struct Region {
  std::uint64_t address = 0;
  /// Of one row.
  std::uint64_t bytes = 0;
  std::uint64_t pitch = 0;
  std::uint64_t rows = 1;
};

/// A call to CUDA that succeeded.
struct Call {
  enum class Kind {
    copy,
    memset,
    launch,
    graph_launch,
    host_function,
    record,
    stream_wait,
    host_wait,
    device_wait,
    reset,
    create_stream,
    /// From here to `end_graph`, what the stream is given goes into a CUDA graph and does not run.
    begin_graph,
    end_graph,
    allocate,
    allocate_managed,
    pin,
    free,
    start,
    load,
    /// It orders work in a way that is not modelled.
    signal,
    other,
  };

  Kind kind = Kind::other;
  /// Joins it to its `Work`.
  std::uint64_t id = 0;
  std::uint64_t site = 0;
  std::uint64_t thread = 0;
  std::uint32_t device = 0;
  Interval time{};
  std::optional<std::uint64_t> stream{};
  std::vector<std::uint64_t> events{};
  /// Of a copy or a memset: it is the form without `Async`.
  bool synchronous = false;
  /// Of a new stream.
  bool blocking = false;
  /// What is allocated or freed.
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint64_t kernel = 0;
  std::vector<std::uint64_t> arguments{};
  std::vector<Region> from{};
  std::vector<Region> to{};
};

/// What a device ran for a call. A graph launch or a batch of copies has several.
struct Work {
  enum class Kind { upload, download, device_copy, peer_copy, memset, kernel };

  Kind kind = Kind::kernel;
  std::uint32_t device = 0;
  Interval time{};
  std::uint64_t bytes = 0;
  bool pageable = false;
  std::uint64_t kernel = 0;
  std::uint64_t blocks = 0;
};

struct NamedRange {
  std::string name{};
  std::optional<double> start{};
  std::optional<double> end{};
};

struct Gpu {
  std::string name{};
  std::uint64_t multiprocessors = 1;
};

/// All that the tracer recorded of one process. Every site and kernel that is named is there.
struct ProcessLog {
  std::string program{};
  std::uint64_t pid = 0;
  std::uint64_t queues = 0;
  /// Why CUPTI would not trace it.
  std::string refusal{};
  std::uint64_t left_out = 0;
  std::map<std::uint32_t, Gpu> gpus{};
  std::map<std::uint64_t, Site> sites{};
  /// Their demangled names.
  std::map<std::uint64_t, std::string> kernels{};
  /// In the order in which they returned.
  std::vector<Call> calls{};
  /// By the id of their call.
  std::map<std::uint64_t, std::vector<Work>> work{};
  std::map<std::uint64_t, NamedRange> ranges{};
};

struct CaptureFile {
  /// With no processes.
  Capture header{};
  std::vector<ProcessLog> logs{};
};

/// Throws `InputError`, which names the file and the line.
CaptureFile read_records(std::istream& in, const std::string& name);

}  // namespace sluice::capture
