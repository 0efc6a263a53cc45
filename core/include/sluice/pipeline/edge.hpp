#pragma once

namespace sluice {

/// What a halo holds beyond the job's first and last item.
enum class Edge {
  /// The edge item again: a a | a b c.
  clamp,
  /// A mirror that does not repeat the edge item, folded as often as need be: c b | a b c.
  reflect,
  /// `Halo::value`.
  constant,
};

}  // namespace sluice
