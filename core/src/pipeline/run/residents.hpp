#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/run/kept_copies.hpp"
#include "pipeline/run/open_chunk.hpp"

namespace sluice::detail {

/// Submits a kernel to the chunk's compute stream, or its cpu body to the workers.
void submit_on(Side side, Kernel kernel, std::uint64_t chunk, PreparedPipeline& plan);

/// The residents of one run. Each starts on the host and follows the stages that use it, so state
/// passes between devices, and between a device and the host, by one mechanism.
class Residents {
 public:
  Residents(PreparedPipeline& plan, KeptCopies& kept);

  /// The resident, or the slot's copy of it, on that side; copied or initialised first if need be.
  std::span<std::byte> bind(const UseSpec& use, Side side, std::uint64_t chunk);

  /// After the last chunk: the final values on the host, once the tasks submitted so far have
  /// ended.
  std::span<std::byte> gather(std::size_t resident);

 private:
  struct State {
    Endpoint host;
    std::uint64_t bytes = 0;
    /// One flag for each device and a last one for the host: whether it holds the latest values.
    std::vector<bool> fresh;
    /// How many slots, counted from the first, have had their copy initialised.
    std::uint64_t started_slots = 0;
    /// Holds what is too large to pin.
    Bytes values;
    Bytes unpinned_slot_copies;
  };

  std::span<std::byte> values(std::size_t resident, Side side, std::uint32_t device);
  std::span<std::byte> slot_copy(std::size_t resident, Side side, std::uint64_t slot);
  std::span<std::byte> kept_table(std::size_t resident, Side side, std::uint64_t chunk);
  void bring(std::size_t resident, Side side, std::uint64_t chunk);
  void merge(std::size_t resident);

  PreparedPipeline& plan_;
  KeptCopies& kept_;
  std::deque<State> states_;
  std::deque<Endpoint> partial_endpoints_;
};

}  // namespace sluice::detail
