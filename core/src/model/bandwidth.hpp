#pragma once

#include <cstdint>
#include <vector>

#include <sluice/model/profile.hpp>

namespace sluice::detail {

/// Bytes that are on their way.
struct ByteFlow {
  enum class Path { up, down, host };

  Path path = Path::up;
  double bytes = 0;
  std::uint32_t device = 0;
  bool pageable = false;
  /// The number by which the caller knows this flow.
  std::size_t owner = 0;
};

/// The flows of one moment, which share the links, the host's threads and its memory. Their rates
/// stay constant until one starts or ends.
class Bandwidth {
 public:
  Bandwidth(const Profile& profile, std::size_t devices) : profile_(profile), links_(devices) {}

  void start(const ByteFlow& flow);

  /// Until the next flow ends; infinite if there is none.
  double next_end_ms();

  /// Moves on by at most `next_end_ms()`, and gives the owners of the flows that ended.
  std::vector<std::size_t> advance(double ms);

 private:
  struct Moving : ByteFlow {
    double gb_s = 0;
  };
  struct Link {
    int up = 0;
    int down = 0;
  };

  void share();

  const Profile& profile_;
  std::vector<Link> links_;
  std::vector<Moving> flows_;
  bool shared_ = true;
};

}  // namespace sluice::detail
