#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include <sluice/graph/task_graph.hpp>

#include "graph/executor.hpp"
#include "graph/transfer/endpoint.hpp"
#include "graph/transfer/ring.hpp"

namespace sluice::detail {

/// The bytes from a region's first to its last.
inline std::uint64_t extent(const Region& region) {
  return extent(Copy{.bytes = region.bytes, .rows = region.rows}, region.pitch);
}

/// Whether CUDA cannot, or with `staging` should not, copy such memory itself.
inline bool is_staged(Memory kind, bool staging) {
  return kind == Memory::partly_pinned || (kind == Memory::pageable && staging);
}

/// Turns a transfer between an `Endpoint` and one of Sluice's buffers into tasks: one copy where
/// CUDA can reach the memory, and otherwise a host task and a copy for each piece of the ring.
/// It never pins the user's memory in place, which costs more than staging it once.
class Transfers {
 public:
  /// The near side of a transfer: the buffer, which holds the region's rows end to end.
  struct Near {
    void* data;
    bool on_device;
    std::uint32_t device;
    StreamId stream;
    /// The buffer is on another device than the stream, so only a copy can reach it.
    bool on_other_device = false;
  };

  Transfers(ExecutionState& execution, Executor& executor, std::uint32_t devices, bool staging,
            RingSizes sizes, std::uint64_t pinned_budget);

  /// Call it at the start of each run.
  void rewind();
  /// Settles whether the uploads from an input are packed in this run. Call it before any task is
  /// submitted: unless `wanted` is set, it reads a sample of `bytes` from the input's memory.
  void choose_packing(Endpoint& input, std::uint64_t bytes, std::uint64_t value_bytes,
                      std::optional<bool> wanted) const;
  /// Call it before any task is submitted, for an output of which the run may write `bytes`.
  void note_untouched(Endpoint& output, std::uint64_t bytes) const;
  void read(const Near& to, const Endpoint& from, const Region& region, const Label& label);
  void write(const Endpoint& to, const Region& region, const Near& from, const Label& label);

 private:
  void transfer(bool inward, const Near& near, const Endpoint& endpoint, const Region& region,
                const Label& label);
  std::uint64_t upload_packed(const Near& to, std::uint64_t position, const Endpoint& from,
                              const Region& region, const Label& label);
  void submit_faults(std::span<std::byte> memory, std::uint32_t device, const Label& label);
  void submit_copy(const CopyWork& work, std::uint64_t position, const Label& label);
  void submit_host_copy(bool inward, std::span<std::byte> buffer, std::uint64_t position,
                        std::uint32_t device, const Endpoint& endpoint, const Region& region,
                        const Label& label);

  ExecutionState& execution_;
  Executor& executor_;
  bool staging_;
  bool through_cache_;
  bool packs_through_cache_;
  std::deque<Ring> up_;
  std::deque<Ring> down_;
};

}  // namespace sluice::detail
