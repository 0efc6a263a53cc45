#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "pipeline/prepare/prepared_pipeline.hpp"

namespace sluice::detail {

/// The kept arrays of one run, and the copies between them, their homes and the slots. Each
/// function that copies returns the bytes that it takes over the link.
class KeptCopies {
 public:
  /// Claims the arrays.
  explicit KeptCopies(PreparedPipeline& plan);

  /// Where those bytes lie on the chunk's device. Null unless all of them do, in one piece.
  std::byte* find(KeptArray& array, ByteRange range, std::uint64_t chunk) const;
  /// How far the first device has the array's bytes from `first` on, in one piece; if `valid`, with
  /// their values too.
  std::uint64_t kept_until(KeptArray& array, std::uint64_t first, bool valid) const;

  /// Uploads what stays on the devices of the bytes before `end`, as far as it is not there yet.
  std::uint64_t fill(KeptArray& array, std::uint64_t end, std::uint64_t chunk);
  /// Copies bytes of the array to a buffer on the chunk's device, unless they lie just there.
  std::uint64_t read(std::byte* to, KeptArray& array, ByteRange range, std::uint64_t chunk);
  /// The reverse.
  std::uint64_t write(KeptArray& array, ByteRange range, std::byte* from, std::uint64_t chunk);

  /// The home, for tasks on the host. Their edges with the copies above follow from it.
  const Endpoint& home_to_read(KeptArray& array) const { return arrays_.at(&array).from_home; }
  const Endpoint& home_to_write(KeptArray& array) const { return arrays_.at(&array).to_home; }

  /// All about the arrays, at the start of the run, on which its tasks depend.
  CudaGraphCache::Key state() const;

  /// Between these two, a failure spoils the arrays that are written.
  void begin();
  void commit();

 private:
  struct InUse {
    InUse(const KeptUse& kept, const std::stop_token& stop) : claim(*kept.array, kept.use, stop) {}

    KeptArray::Claim claim;
    Endpoint from_home;
    Endpoint to_home;
  };

  void copy(std::byte* to, const std::byte* from, std::uint64_t bytes, Role role, Label label);

  PreparedPipeline& plan_;
  std::map<KeptArray*, InUse> arrays_;
};

}  // namespace sluice::detail
