#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <source_location>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <sluice/device/stream.hpp>
#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>

namespace sluice {

/// A part of a source or sink: `rows` runs of `bytes` each from `offset` on, whose starts are
/// `pitch` apart. A pitch of 0 means `bytes`.
struct Region {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t pitch = 0;
};

struct TaskOptions {
  /// An index into `Runtime::devices`.
  Count device = 0;
};

namespace detail {

struct GraphSpec {
  struct CopyTask {
    Copy copy;
  };
  struct KernelTask {
    Kernel kernel;
    bool per_thread_default;
  };
  struct HostTask {
    std::string name;
    Accesses accesses;
    std::function<void()> run;
  };
  /// Between device memory and a region of a source (an upload) or a sink.
  struct TransferTask {
    bool upload;
    std::size_t end;
    Region region;
    void* data;
  };
  struct Node {
    std::variant<CopyTask, KernelTask, HostTask, TransferTask> task;
    TaskOptions options;
    std::source_location where;
  };

  std::vector<Node> nodes;
  std::vector<Source> sources;
  std::vector<Sink> sinks;
};

}  // namespace detail

/// Work that is not a line of chunks. Add tasks in an order that would be right on one stream; a
/// `Runtime` overlaps those whose bytes do not clash. Tasks of one stream start in the order added.
/// The graph borrows all memory until its last run has ended.
class TaskGraph {
  using Where = std::source_location;

 public:
  /// Good only for the graph that gave them, and for later copies of it. Any other throws
  /// `InputError`, which it can tell by the serial: no two sources or sinks have the same.
  struct SourceId {
    std::size_t index = 0;
    std::uint64_t serial = 0;
  };
  struct SinkId {
    std::size_t index = 0;
    std::uint64_t serial = 0;
  };

  /// Between any two kinds of memory; ordinary memory passes through the pinned ring.
  /// Throws `InputError` if the sizes differ.
  template <Borrowed To, Borrowed From>
  void copy(To&& to, From&& from, TaskOptions options = {}, Where where = Where::current()) {
    detail::check_same_size(bytes_of(to), bytes_of(from));
    const Copy copy{
        .to = std::ranges::data(to), .from = std::ranges::data(from), .bytes = bytes_of(to)};
    spec_.nodes.push_back({detail::GraphSpec::CopyTask{copy}, options, where});
  }

  /// The task's dependencies follow from `kernel.accesses`, which must name all the memory that the
  /// kernel shares with other tasks.
  template <class Compiler = detail::Compiler>
  void kernel(Kernel kernel, TaskOptions options = {}, Where where = Where::current()) {
    spec_.nodes.push_back(
        {detail::GraphSpec::KernelTask{std::move(kernel), Compiler::per_thread_default}, options,
         where});
  }

  /// Calls `run` on a worker thread. What it throws ends the run.
  void host(std::string name, Accesses accesses, std::function<void()> run,
            Where where = Where::current());

  /// A source or sink is opened once for each run. Throws `InputError` if it is not seekable, or
  /// for a second sink to the same file.
  SourceId source(Source source);
  SinkId sink(Sink sink);

  /// Copies a region, such as a tile of a matrix, to the start of device memory `to`, where its
  /// rows lie end to end. Throws `InputError` if it does not fit either side.
  template <Borrowed To>
  void upload(To&& to, SourceId from, const Region& region, TaskOptions options = {},
              Where where = Where::current()) {
    transfer({true, from.index, region, std::ranges::data(to)}, from.serial, bytes_of(to), options,
             where);
  }

  /// The reverse of `upload`.
  template <Borrowed From>
  void download(SinkId to, const Region& region, From&& from, TaskOptions options = {},
                Where where = Where::current()) {
    const void* const data = std::ranges::data(from);
    transfer({false, to.index, region, const_cast<void*>(data)}, to.serial, bytes_of(from), options,
             where);
  }

  const detail::GraphSpec& spec() const { return spec_; }

 private:
  void transfer(const detail::GraphSpec::TransferTask& task, std::uint64_t serial,
                std::uint64_t room, TaskOptions options, Where where);

  detail::GraphSpec spec_;
  std::vector<std::uint64_t> source_serials_;
  std::vector<std::uint64_t> sink_serials_;
};

}  // namespace sluice
