#pragma once

#include <cstdint>

#include "matmul/matmul.hpp"

namespace sluice::pipelines {

/// How a product is cut to fit the devices. A *slab* is the part of A or B that a tile of C is
/// computed from, cut along the inner axis if need be. Each device holds one slab of B, and for
/// each slot a slab of A, a tile of C and a workspace.
struct Blocking {
  /// Which matrices are stored as float16. Each slab of those has a second one to arrive in.
  struct Narrow {
    bool a = false;
    bool b = false;
  };

  /// The most rows and columns of a tile of C, and the inner extent of a slab.
  Extents tile{};
  /// The inner extent of the parts in which a slab of B arrives.
  std::uint64_t panel = 1;
  std::uint64_t devices = 1;
  std::uint64_t slots = 1;
  std::uint64_t workspace_bytes = 0;
  /// Whether the last tiles have fewer rows, so that little is left to download when the kernels
  /// end.
  bool tapers = false;
  Narrow narrow{};

  /// The rows of the next tile, when `left` rows of the last band are still to do.
  std::uint64_t tapered_rows(std::uint64_t left) const;
};

/// For a product with rows and columns. Throws `InputError` if the device budget is too small.
Blocking choose_blocking(const Extents& whole, std::uint64_t value_bytes, const Runtime& runtime,
                         const Schedule& schedule, Blocking::Narrow narrow = {});

}  // namespace sluice::pipelines
