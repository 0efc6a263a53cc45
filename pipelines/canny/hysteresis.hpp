#pragma once

// Hysteresis within one chunk, by lock-free union-find. Each weak pixel is a node, numbered from 1
// in raster order, and all strong pixels are node 0. A parent is never larger than its child, so a
// weak pixel is an edge exactly if its root is 0.

#include <bit>
#include <cstdint>

#include <sluice/pipeline/views.hpp>

#include "canny/planes.hpp"
#include "grid/block.hpp"

namespace sluice::pipelines {

using Node = std::uint32_t;

class Forest {
 public:
  /// `parents` has room for every node, node 0 included.
  explicit Forest(Node* parents) : parents_(parents) {}

  SLUICE_FN void plant(Node node) const { parents_[node] = node; }

  /// Halves the path as it goes. Those stores race, but only on nodes that are no longer roots, and
  /// whichever wins is an ancestor.
  SLUICE_FN Node root(Node node) const {
    volatile Node* const parents = parents_;
    while (node != 0) {
      const Node parent = parents[node];
      if (parent == node || parent == 0) return parent;
      const Node grandparent = parents[parent];
      if (grandparent != parent) parents[node] = grandparent;
      node = grandparent;
    }
    return 0;
  }

  SLUICE_FN void unite(Node a, Node b) const {
    do {
      a = root(a);
      b = root(b);
    } while (a != b && !hang(std::max(a, b), std::min(a, b)));
  }

 private:
  /// Fails if another thread has hung `child` elsewhere first.
  SLUICE_FN bool hang(Node child, Node parent) const {
#ifdef __CUDA_ARCH__
    return atomicCAS(parents_ + child, child, parent) == child;
#else
    parents_[child] = parent;
    return true;
#endif
  }

  Node* parents_;
};

/// Three kernels with a thread for each word of the planes. Only weak pixels cost anything.
enum class Sweep { plant, link, resolve };

template <Sweep Which>
struct Hysteresis {
  struct Shared {};

  Rows<const Word> strong;
  Rows<const Word> weak;
  Rows<Word> edges;
  Forest forest;

  std::int64_t blocks() const { return sluice::blocks(weak.size(), block_threads); }

  SLUICE_FN void operator()(std::int64_t block, Shared&) const {
    phase(block_threads, [&](int thread) {
      const auto word = static_cast<std::uint64_t>(block * block_threads + thread);
      if (word >= weak.size()) return;
      const auto first = static_cast<Node>(word * word_bits + 1);
      if constexpr (Which == Sweep::plant) {
        for_each_bit(weak[word], [&](Node bit) { forest.plant(first + bit); });
      } else if constexpr (Which == Sweep::link) {
        link(static_cast<Node>(word), first);
      } else {
        Word found = strong[word];
        for_each_bit(weak[word], [&](Node bit) {
          if (forest.root(first + bit) == 0) found |= Word{1} << bit;
        });
        edges[word] = found;
      }
    });
  }

  template <class F>
  static SLUICE_FN void for_each_bit(Word bits, F f) {
    for (; bits != 0; bits &= bits - 1) {
#ifdef __CUDA_ARCH__
      f(static_cast<Node>(__ffs(static_cast<int>(bits)) - 1));
#else
      f(static_cast<Node>(std::countr_zero(bits)));
#endif
    }
  }

  SLUICE_FN void link(Node word, Node first) const {
    const Word own = weak[word];
    if (own == 0) return;
    const auto words = static_cast<Node>(weak.width());
    const std::int64_t row = word / words;
    const std::int64_t column = word % words;
    // For each of this word's pixels, its neighbour in `plane`, or 0 where that is outside the
    // chunk.
    const auto beside = [&](Rows<const Word> plane, int down, int right) -> Word {
      if (row + down < 0 || row + down >= static_cast<std::int64_t>(plane.items())) return 0;
      const Word* const at = &plane(row + down, column);
      if (right < 0) return *at << 1 | (column > 0 ? at[-1] >> (word_bits - 1) : 0);
      if (right > 0) return *at >> 1 | (column + 1 < words ? at[1] << (word_bits - 1) : 0);
      return *at;
    };

    Word near_strong = 0;
    for (int down = -1; down <= 1; ++down) {
      for (int right = -1; right <= 1; ++right) near_strong |= beside(strong, down, right);
    }
    for_each_bit(own & near_strong, [&](Node bit) { forest.unite(first + bit, 0); });

    // Each pair of weak neighbours is linked once, by the later of the two.
    const auto link_back = [&](int up, int left) {
      const Node distance = static_cast<Node>(up) * words * word_bits + static_cast<Node>(left);
      for_each_bit(own & beside(weak, -up, -left),
                   [&](Node bit) { forest.unite(first + bit, first + bit - distance); });
    };
    link_back(0, 1);
    for (int left = -1; left <= 1; ++left) link_back(1, left);
  }
};

/// Writes the strong pixels, and the weak ones that are connected to one within the chunk.
inline void hysteresis(CudaStream stream, Rows<const Word> strong, Rows<const Word> weak,
                       Rows<Word> edges, Forest forest) {
  run_blocks(stream, Hysteresis<Sweep::plant>{strong, weak, edges, forest});
  run_blocks(stream, Hysteresis<Sweep::link>{strong, weak, edges, forest});
  run_blocks(stream, Hysteresis<Sweep::resolve>{strong, weak, edges, forest});
}

}  // namespace sluice::pipelines
