#pragma once

// The verb `run`.

#include <filesystem>
#include <functional>
#include <vector>

#include <sluice/device/buffer.hpp>

#include "command/console.hpp"
#include "command/job.hpp"

namespace sluice::command {

/// An entry's job on the files of a call, with its outputs made. It borrows both.
class OpenedJob {
 public:
  OpenedJob(const Entry& entry, const Call& call);
  // The sinks point into it.
  OpenedJob(const OpenedJob&) = delete;
  OpenedJob& operator=(const OpenedJob&) = delete;

  Steps prepare(const Schedule& schedule) const;
  /// Whether the results stay in memory, for `print`.
  bool prints() const { return entry_.print && call_.outputs.empty(); }
  void print() const { entry_.print(call_, job_.program, printed_); }

 private:
  std::vector<Sink> create_printed();

  const Entry& entry_;
  const Call& call_;
  const Job job_;
  std::vector<Buffer<std::byte>> buffers_;
  /// What has been written to those.
  std::vector<Sink> printed_;
  Ports ports_;
};

/// Each `-o`. An entry that prints goes to standard output by default, so `-o -` is dropped.
std::vector<std::filesystem::path> named_outputs(const Request& request);

// Both do what needs no runtime, and return the rest.

/// Opens the inputs, and begins to decode them.
std::function<void(const Call&)> begin_run(const Tool& tool, const Request& request,
                                           Console& console);
/// Lists the files of `--each`.
std::function<void(const Call&)> begin_each(const Tool& tool, const Request& request,
                                            Console& console);

}  // namespace sluice::command
