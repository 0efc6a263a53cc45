#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace sluice::detail {

/// Bytes `first` up to `end` of a kept array.
struct ByteRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - first; }
};

/// Which bytes of a kept array stay on which device. It is fixed before the first run, since
/// evicting what was used longest ago would give a scan no hit at all.
class KeptLayout {
 public:
  /// Consecutive bytes of the array, and where they are.
  struct Part {
    ByteRange range;
    /// Unset for bytes that are only at home.
    std::optional<std::uint32_t> device{};
    /// In that device's block. It has the alignment of `range.first`.
    std::uint64_t offset = 0;
  };

  KeptLayout() = default;

  /// All of the array on each device.
  static KeptLayout replicated(std::uint64_t bytes, std::uint32_t devices);
  /// Cuts `range` into stripes and deals them to the devices in turn, as a run deals its chunks.
  /// Each device keeps as many of its stripes as `room` bytes hold. They are spread evenly, so that
  /// the uploads of the others hide behind the work on them.
  static KeptLayout dealt(ByteRange range, std::uint64_t stripe, std::uint32_t devices,
                          std::uint64_t room);

  /// The longest part that starts at `range.first` and lies within `range`. Where several devices
  /// have that byte, it is the one on `device`.
  Part part_at(ByteRange range, std::uint32_t device) const;
  /// All that the devices have of `range`.
  std::vector<Part> parts_in(ByteRange range) const;

  /// The size of each device's block.
  const std::vector<std::uint64_t>& block_bytes() const { return block_bytes_; }
  std::uint64_t largest_block() const;
  /// The bytes of the array that some device has, and where the last of them ends.
  std::uint64_t kept_bytes() const { return kept_bytes_; }
  std::uint64_t end() const;
  /// Chunks of this many bytes find their data in one place. 0 if chunks of any size do.
  std::uint64_t stripe() const { return stripe_; }

 private:
  void add(std::uint32_t device, ByteRange range, std::uint64_t room);

  /// By device, and then in the array's order.
  std::vector<std::vector<Part>> parts_;
  std::vector<std::uint64_t> block_bytes_;
  std::uint64_t kept_bytes_ = 0;
  std::uint64_t stripe_ = 0;
};

}  // namespace sluice::detail
