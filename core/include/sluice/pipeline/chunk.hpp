#pragma once

#include <cstdint>
#include <stop_token>
#include <utility>

#include <sluice/device/kernel.hpp>

namespace sluice {

/// The items that one call of a stage, source or sink is for. They are those of the first channel
/// that it writes, or else of the first that it reads.
class Chunk {
 public:
  /// Sluice makes them; a test of your own callable can too.
  Chunk(std::uint64_t index, std::uint64_t first, std::uint64_t items, CudaStream stream,
        std::stop_token stop, std::uint64_t step = 0)
      : index_(index),
        first_(first),
        items_(items),
        step_(step),
        stream_(stream),
        stop_(std::move(stop)) {}

  /// From 0, in the job's order.
  std::uint64_t index() const { return index_; }
  /// The place of its first item in the whole job.
  std::uint64_t first() const { return first_; }
  /// The items to compute, never 0. They include what later stages need as their halo. For a
  /// source, the most that it may deliver.
  std::uint64_t items() const { return items_; }
  /// For a stage that iterates: which of its steps this is, from 0.
  std::uint64_t step() const { return step_; }
  /// Where a device stage enqueues its work; null elsewhere.
  CudaStream stream() const { return stream_; }
  /// Stops when the run fails or is cancelled. Whatever blocks must watch it.
  const std::stop_token& stop_token() const { return stop_; }

 private:
  std::uint64_t index_;
  std::uint64_t first_;
  std::uint64_t items_;
  std::uint64_t step_;
  CudaStream stream_;
  std::stop_token stop_;
};

}  // namespace sluice
