#pragma once

// What the stages of a random job compute. Each runs under for_each, or in a host stage.

#include <algorithm>

#include "properties/random_job.hpp"

namespace sluice::test {

using In = Rows<const Value>;
using Out = Rows<Value>;

/// Depends on the order of its arguments.
struct Mix {
  SLUICE_FN Value operator()(Value a, Value b) const { return a * 31 + (b ^ b >> 7); }
};

struct Narrow {
  SLUICE_FN Value operator()(std::uint64_t index) const { return static_cast<Value>(index); }
};

/// The rates of a channel that a stage reads, and of the one that it writes.
struct Rates {
  std::uint64_t in = 1;
  std::uint64_t out = 1;

  /// The input's items in which the output's item `at` begins and ends, all counted from one place.
  SLUICE_FN std::int64_t first(std::int64_t at) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(at) * out / in);
  }
  SLUICE_FN std::int64_t last(std::int64_t at) const {
    return static_cast<std::int64_t>((static_cast<std::uint64_t>(at + 1) * out - 1) / in);
  }
};

struct Join {
  Rates of_b;

  SLUICE_FN void operator()(Position at, In a, In b, std::span<const Value> table, Out out) const {
    const auto column = static_cast<std::uint64_t>(at.column);
    const Value mixed =
        Mix{}(a(at.item, column % a.width()), b(of_b.first(at.item), column % b.width()));
    out(at.item, column) = table[mixed % table.size()] +
                           static_cast<Value>(out.first() + b.first()) +
                           static_cast<Value>(at.item + of_b.first(at.item));
  }
};

struct Stencil {
  std::int64_t before;
  std::int64_t after;
  /// As a kernel for whole images does.
  bool clamps;
  Rates rates{};

  SLUICE_FN void operator()(Position at, In in, Out out) const {
    const auto last = static_cast<std::int64_t>(in.items()) - 1;
    Value mixed = 0;
    for (std::int64_t item = rates.first(at.item) - before; item <= rates.last(at.item) + after;
         ++item) {
      const std::int64_t clamped = item < 0 ? 0 : std::min(item, last);
      mixed = Mix{}(mixed, in(clamps ? clamped : item, at.column));
    }
    out(at.item, at.column) = mixed;
  }
};

/// A stencil that also depends on its step, on a table, and on the neighbours in a second channel.
struct TimeStep {
  Stencil stencil;
  std::int64_t side_halo;
  Rates of_side;

  SLUICE_FN void operator()(StepPosition at, In in, In side, std::span<const Value> table,
                            Out out) const {
    stencil(at, in, out);
    const std::int64_t item = of_side.first(at.item) + (stencil.clamps ? 0 : side_halo);
    out(at.item, at.column) += side(item, 0) + table[at.step % table.size()];
  }
};

/// Mixes the first and last item of each block, counted from the chunk's start.
struct Blocks {
  std::uint64_t size;

  SLUICE_FN void operator()(Position at, In in, Out out) const {
    const std::uint64_t first = static_cast<std::uint64_t>(at.item) / size * size;
    out(at.item, at.column) =
        Mix{}(in(first, at.column), in(std::min(first + size, in.items()) - 1, at.column));
  }
};

struct Tally {
  SLUICE_FN void operator()(Position at, In in, std::span<Value> bins) const {
    atomic_add(bins[in(at.item, at.column) % bins.size()], 1);
  }
};

// The rest do a whole chunk in their first call.

SLUICE_FN inline bool is_first(Position at) { return at.item == 0 && at.column == 0; }

struct RunningSum {
  template <class Carry>
  SLUICE_FN void operator()(Position at, In in, std::span<Carry> carry, Out out) const {
    if (!is_first(at)) return;
    Value sum = carry.back();
    for (std::uint64_t i = 0; i < in.size(); ++i) out[i] = sum = Mix{}(sum, in[i]);
    if constexpr (!std::is_const_v<Carry>) carry.back() = sum;
  }
};

struct KeepLast {
  SLUICE_FN void operator()(Position at, In in, std::span<Value> carry) const {
    if (is_first(at)) carry.back() = in[in.size() - 1];
  }
};

/// Up to three values for each item.
struct Repeat {
  SLUICE_FN void operator()(Position at, In in, Records<Value> out) const {
    if (!is_first(at)) return;
    std::uint64_t size = 0;
    for (std::uint64_t item = 0; item < in.items(); ++item) {
      for (Value k = 0; k < in(item, 0) % 4; ++k) out.data()[size++] = in(item, 0) / 4 + k;
      out.offsets()[item + 1] = size;
    }
  }
};

struct KeepOdd {
  SLUICE_FN void operator()(Position at, Records<const Value> in, Records<Value> out) const {
    if (!is_first(at)) return;
    std::uint64_t size = 0;
    for (std::uint64_t item = 0; item < in.items(); ++item) {
      for (const Value value : in[item]) {
        if (value % 2 == 1) out.data()[size++] = value / 2;
      }
      out.offsets()[item + 1] = size;
    }
  }
};

struct Digest {
  SLUICE_FN void operator()(Position at, Records<const Value> in, Out out) const {
    Value mixed = 1;
    for (const Value value : in[static_cast<std::uint64_t>(at.item)]) mixed = Mix{}(mixed, value);
    out[at.item] = mixed;
  }
};

}  // namespace sluice::test
