#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string>
#include <variant>
#include <vector>

#include <sluice/device/stream.hpp>

namespace sluice::detail {

class Workers;

/// Tasks are numbered in the order they are submitted, which is a legal order to run them in.
using TaskId = std::uint64_t;
/// An index into the executor's streams.
using StreamId = std::uint32_t;

/// What errors and traces call a task.
struct Label {
  std::string name{};
  std::optional<std::uint64_t> chunk{};
  std::source_location where{};
  /// For the upload of an input that is not kept: where in the input its bytes begin.
  std::optional<std::uint64_t> input_offset{};
};

struct CopyWork {
  StreamId stream = 0;
  Copy copy{};
};

struct KernelWork {
  StreamId stream = 0;
  Kernel kernel{};
  /// It may launch on `cudaStreamPerThread` by mistake.
  bool per_thread_default = false;
  bool serial = false;
  std::uint64_t link_up = 0;
  std::uint64_t link_down = 0;
  std::vector<SentInput> sent{};
};

/// The most bytes that a `HostWork::brief` task touches.
constexpr std::uint64_t most_brief_bytes = 32_KiB;

struct HostWork {
  Workers* workers = nullptr;
  Operation::Kind kind = Operation::Kind::host_task;
  std::function<void(std::uint32_t part)> run{};
  Accesses accesses{};
  std::uint32_t parts = 1;
  /// `workers` is one source's or sink's own thread, whose tasks run in the order submitted.
  bool ordered = false;
  bool serial = false;
  std::uint64_t bytes = 0;
  Cost cost{};
  /// It takes less time than waking a worker would, so the issuer does it. It has one part.
  bool brief = false;
};

struct Task {
  Label label;
  std::variant<CopyWork, KernelWork, HostWork> work;
};

}  // namespace sluice::detail
