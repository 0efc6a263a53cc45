#pragma once

// How a stage declares what it touches. Each access becomes one parameter of its callable.

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>

#include <sluice/pipeline/detail/spec.hpp>
#include <sluice/pipeline/edge.hpp>
#include <sluice/pipeline/handles.hpp>
#include <sluice/pipeline/views.hpp>

namespace sluice {

namespace detail {

/// An access, which the callable receives as a `View`.
template <class View>
struct Use {
  UseSpec spec;
};

template <class T, class Merge>
auto merge_each(Merge merge) {
  return [merge](void* total, const void* partial, std::uint64_t values) {
    for (std::uint64_t i = 0; i < values; ++i) {
      T& into = static_cast<T*>(total)[i];
      into = static_cast<T>(merge(into, static_cast<const T*>(partial)[i]));
    }
  };
}

}  // namespace detail

/// The neighbours that a stage reads, in the channel's own items.
template <class T>
struct Halo {
  Count before = 0;
  Count after = 0;
  Edge edge = Edge::clamp;
  /// For `Edge::constant`.
  T value{};
};

/// A dense channel, as `Rows`.
template <class T>
detail::Use<Rows<const T>> reads(Channel<T> channel,
                                 const std::type_identity_t<Halo<T>>& halo = {}) {
  return {{.on = detail::On::channel,
           .id = channel.id,
           .halo = {halo.before, halo.after},
           .edge = halo.edge,
           .value = detail::to_bytes(halo.value)}};
}

template <class T>
detail::Use<Rows<T>> writes(Channel<T> channel) {
  return {{.on = detail::On::channel, .id = channel.id, .writes = true}};
}

/// A ragged channel, as `Records`.
template <class T>
detail::Use<Records<const T>> reads(Ragged<T> channel) {
  return {{.on = detail::On::channel, .id = channel.id}};
}

template <class T>
detail::Use<Records<T>> writes(Ragged<T> channel) {
  return {{.on = detail::On::channel, .id = channel.id, .writes = true}};
}

/// A table, as a `std::span`.
template <class T>
detail::Use<std::span<const T>> reads(Resident<T> resident) {
  return {{.on = detail::On::resident, .id = resident.id}};
}

/// State that is carried from each chunk to the next. The stage sees the chunks one at a time, in
/// order, while the other stages still overlap.
template <class T>
detail::Use<std::span<T>> updates(Resident<T> resident) {
  return {{.on = detail::On::resident, .id = resident.id, .writes = true}};
}

/// State that is a running total: the stage merges a contribution into it, value by value, and that
/// contribution depends on no state. The ranks of a `Team` can then find their totals at the same
/// time, and need not take turns.
template <class T, class Merge>
detail::Use<std::span<T>> updates(Resident<T> resident, Merge merge,
                                  std::type_identity_t<T> identity = {}) {
  detail::Use<std::span<T>> use = updates(resident);
  use.spec.value = detail::to_bytes(identity);
  use.spec.merge = detail::merge_each<T>(merge);
  return use;
}

/// Ordered as `updates` is: the last chunk's write stays.
template <class T>
detail::Use<std::span<T>> writes(Resident<T> resident) {
  return updates(resident);
}

/// A private partial result for each slot, which starts as `identity` and which the stage adds to.
/// After the last chunk the host merges them into the resident, value by value and in a fixed
/// order. With `copies`, the span holds that many partials end to end, such as one for each block.
template <class T, class Merge = std::plus<T>>
detail::Use<std::span<T>> accumulates(Resident<T> resident, Merge merge = {},
                                      std::type_identity_t<T> identity = {}, Count copies = 1) {
  return {{.on = detail::On::partial,
           .id = resident.id,
           .writes = true,
           .value = detail::to_bytes(identity),
           .copies = copies,
           .merge = detail::merge_each<T>(merge)}};
}

/// A private copy for each slot, in which a stage leaves a few values for a later stage of the same
/// chunk. It starts as zeros, and then holds what the slot's last chunk left. The resident gives
/// only the size, and keeps its values.
template <class T>
detail::Use<std::span<T>> per_slot(Resident<T> resident) {
  return {{.on = detail::On::per_slot,
           .id = resident.id,
           .writes = true,
           .value = detail::to_bytes(T{})}};
}

/// The instance of the resource that belongs to the chunk's stream. A stage's `on_cpu` body gets
/// none, and takes no parameter for it.
template <class T>
detail::Use<T&> uses(Resource<T> resource) {
  return {{.on = detail::On::resource, .id = resource.id, .writes = true}};
}

}  // namespace sluice
