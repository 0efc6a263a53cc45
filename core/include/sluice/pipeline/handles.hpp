#pragma once

// Light names for the parts of a `Pipeline`. They hold no data, and are good only for that pipeline
// and its plans.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <sluice/device/kernel.hpp>
#include <sluice/units.hpp>

namespace sluice {

namespace detail {
struct Id {
  std::uint64_t pipeline = 0;
  std::size_t index = 0;
};
}  // namespace detail

/// Values that exist chunk by chunk, the same number for each item.
template <class T>
struct Channel {
  detail::Id id{};

  /// The same bytes as values of another type, so that one kernel can serve both.
  template <class U>
  Channel<U> as() const {
    static_assert(sizeof(U) == sizeof(T), "sluice: as<U>() needs a type of the same size");
    return {id};
  }
};

/// Values that exist chunk by chunk, any number for each item.
template <class T>
struct Ragged {
  detail::Id id{};

  /// As `Channel::as`.
  template <class U>
  Ragged<U> as() const {
    return {Channel<T>{id}.template as<U>().id};
  }
};

/// Values that stay on the device for a whole run: a table, carried state, a total.
template <class T>
struct Resident {
  detail::Id id{};
};

/// A library's handle or plan, or scratch memory. Each stream has its own.
template <class T>
struct Resource {
  detail::Id id{};
};

/// What `Pipeline::scratch` gives.
using Scratch = Resource<std::span<std::byte>>;

/// For `Plan::bind` and `Result::values`.
template <class T>
struct Output {
  detail::Id id{};
};

/// What happens where the job's length is no multiple of a channel's `every`.
enum class Tail {
  /// It is an `InputError`.
  refuse,
  /// All inputs end at the last common multiple of the job's rates. This wins over `pad`.
  drop,
  /// The last item stands for fewer of the job's, and stages find the missing ones filled by their
  /// edge rule. On an input or a source's channel it holds for all rates; elsewhere for that
  /// channel and those computed from it.
  pad,
};

struct ChannelOptions {
  /// Values per item.
  Count width = 1;
  /// For an input: the values from the start of one item to the next, if that is not `width`.
  std::optional<Count> pitch{};
  std::string name{};
  /// Its rate: it has one item for this many of the job's.
  Count every = 1;
  Tail tail = Tail::refuse;
};

struct OutputOptions {
  /// The values from the start of one item to the next, if that is not the channel's width.
  std::optional<Count> pitch{};
};

/// `Pipeline::ragged_input` takes `name`, `every` and `tail`, and ignores the other fields.
struct RaggedOptions {
  /// The most values an item has. For a stage's output the limit applies to the average over each
  /// chunk. For a source it is the longest record that must fit.
  Count most = 1;
  /// For a source: the usual length of a record, from which chunks are sized.
  Count typical = 256;
  std::string name{};
  /// For a stage's output whose readers need not know which item gave which values, as after a
  /// filter. A view then shows each chunk as one record, which saves 8 bytes of offsets an item.
  bool total_only = false;
  /// As for a dense channel. Unset it is 1, or that of the ragged channel which gives it its room.
  std::optional<Count> every{};
  Tail tail = Tail::refuse;
};

/// What a resource is made for.
struct ResourceSetup {
  /// The one stream that will use it.
  CudaStream stream = nullptr;
  /// The most that `Chunk::items` will be.
  std::uint64_t items = 0;
  /// Device memory of the declared size, to hand to the library.
  std::span<std::byte> workspace{};
};

}  // namespace sluice
