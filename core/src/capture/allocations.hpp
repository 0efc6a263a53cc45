#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/records.hpp"

namespace sluice::capture {

/// The memory that a process has from CUDA, as its calls go by.
///
/// CUDA gives the same address out again, and orders the old use before the new by means of its
/// own. So in the trace each allocation has an address that no other has, and the two uses never
/// clash.
class Allocations {
 public:
  struct Allocation {
    std::uint64_t bytes = 0;
    std::uint32_t device = 0;
    /// An index into the trace's buffers.
    std::uint32_t buffer = 0;
  };

  /// It adds to `buffers` for as long as it lives.
  explicit Allocations(std::vector<TracedBuffer>& buffers) : buffers_(buffers) {}

  void add(const Call& call, Memory memory, std::string name);
  void remove(std::uint64_t address) { live_.erase(address); }

  /// Null if the address is in none.
  const Allocation* find(std::uint64_t address) const;
  /// `pageable` if the address is in no allocation.
  Memory memory_at(std::uint64_t address) const;

  /// With the trace's address for the range, which ends where its allocation does at the latest.
  TracedAccess access(std::uint64_t address, std::uint64_t bytes, bool writes) const;
  /// Adds an access for each row of each region.
  void add_accesses(const std::vector<Region>& regions, bool writes, std::vector<TracedAccess>& to);
  /// How many regions got only their first row, so that memory stays bounded.
  std::uint64_t shortened_regions() const { return shortened_regions_; }

 private:
  using Live = std::map<std::uint64_t, Allocation>;

  Live::const_iterator holder_of(std::uint64_t address) const;

  std::vector<TracedBuffer>& buffers_;
  /// By the program's address.
  Live live_;
  /// Above all addresses that a program has.
  std::uint64_t next_address_ = std::uint64_t{1} << 62;
  std::uint64_t rows_left_ = 1'000'000;
  std::uint64_t shortened_regions_ = 0;
};

}  // namespace sluice::capture
