#include "pipeline/small_kernels.hpp"

#include <algorithm>

#include <sluice/graph/float16.hpp>
#include <sluice/pipeline/pipeline.hpp>

namespace sluice {
namespace detail {
namespace {

struct Fill {
  std::byte* to;
  std::uint64_t period;
  std::byte pattern[most_pattern_bytes];

  SLUICE_FN void operator()(std::uint64_t i) const { to[i] = pattern[i % period]; }
};

struct alignas(16) Quad {
  std::uint32_t words[4];
};

/// Each call copies one `Word`.
template <class Word>
struct CopyEdge {
  Window window;
  std::int64_t first;
  bool reflect;

  SLUICE_FN void operator()(std::uint64_t i) const {
    const std::uint64_t words = window.item_bytes / sizeof(Word);
    const auto at = [&](std::int64_t item) {
      return reinterpret_cast<Word*>(window.item(item)) + i % words;
    };
    const std::int64_t item = first + static_cast<std::int64_t>(i / words);
    const std::int64_t last = window.items - 1;
    std::int64_t from = item < 0 ? 0 : last;
    if (reflect && last > 0) {
      from = (item < 0 ? -item : item) % (2 * last);
      if (from > last) from = 2 * last - from;
    }
    *at(item) = *at(from);
  }
};

struct ClearTotal {
  std::uint64_t* offsets;
  std::uint64_t items;

  SLUICE_FN void operator()(std::uint64_t i) const { offsets[i * items] = 0; }
};

struct Publish {
  std::uint64_t* to;
  const std::uint64_t* total;

  SLUICE_FN void operator()(std::uint64_t) const { *to = *total; }
};

struct Relay {
  static constexpr std::uint64_t threads = 16384;

  Quad* to;
  const Quad* from;
  std::uint64_t quads;

  SLUICE_FN void operator()(std::uint64_t i) const {
    for (; i < quads; i += threads) to[i] = from[i];
  }
};

struct Number {
  SLUICE_FN void operator()(Position at, Rows<std::uint64_t> out) const {
    out[at.item] = out.first() + static_cast<std::uint64_t>(at.item);
  }
};

}  // namespace

Kernel fill_kernel(std::string name, std::byte* to, std::uint64_t bytes, const Bytes& pattern) {
  Fill fill{to, pattern.size(), {}};
  std::copy(pattern.begin(), pattern.end(), fill.pattern);
  return each(std::move(name), bytes, fill, {{to, bytes, true}});
}

Kernel edge_kernel(const Window& window, std::int64_t first, std::int64_t end, const UseSpec& use) {
  const auto range = [&](std::int64_t from, std::int64_t to) {
    return std::span(window.item(from), static_cast<std::uint64_t>(to - from) * window.item_bytes);
  };
  const auto beyond = range(first, end);
  if (use.edge == Edge::constant)
    return fill_kernel("edge", beyond.data(), beyond.size(), use.value);
  const auto within = range(window.first, window.end);
  const auto copy = [&](auto word) {
    return each("edge", beyond.size() / sizeof word,
                CopyEdge<decltype(word)>{window, first, use.edge == Edge::reflect},
                {reads(within), writes(beyond)}, {.bytes = 2 * static_cast<double>(beyond.size())});
  };
  // A stage that iterates fills its edges for every step.
  return window.item_bytes % sizeof(Quad) == 0 ? copy(Quad{}) : copy(std::byte{});
}

Kernel clear_total_kernel(std::uint64_t* offsets, std::uint64_t items) {
  return each("clear total", 2, ClearTotal{offsets, items},
              {writes(std::span(offsets, 1)), writes(std::span(offsets + items, 1))});
}

Kernel publish_kernel(std::uint64_t* to, const std::uint64_t* total) {
  return each("publish total", 1, Publish{to, total},
              {reads(std::span(total, 1)), writes(std::span(to, 1))});
}

StageSpec widening_stage(Id from, Id to) {
  Pipeline model;
  model.map("widen", WidenFloat16{}, model.channel<std::uint16_t>());
  StageSpec stage = model.spec().stages.front();
  stage.uses.front().id = from;
  stage.uses.back().id = to;
  return stage;
}

Kernel relay_kernel(std::byte* to, const std::byte* from, std::uint64_t bytes) {
  return each("relay", Relay::threads,
              Relay{reinterpret_cast<Quad*>(to), reinterpret_cast<const Quad*>(from),
                    bytes / sizeof(Quad)});
}

}  // namespace detail

Channel<std::uint64_t> Pipeline::indices(Count items) {
  const auto numbers = channel<std::uint64_t>({.name = "indices"});
  for_each("indices", writes(numbers), detail::Number{});
  spec_->lengths.push_back(items);
  return numbers;
}

}  // namespace sluice
