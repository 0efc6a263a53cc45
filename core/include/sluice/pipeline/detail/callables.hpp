#pragma once

// Checks of what a user passes as a callable, so that a mistake stops at one plain message and not
// deep in a template. A `static_assert` can print only fixed text, so each check also takes the
// exact signature as its parameter `Wanted`, which compilers show beside the message.

#include <tuple>
#include <type_traits>

#include <sluice/pipeline/chunk.hpp>
#include <sluice/pipeline/views.hpp>

namespace sluice::detail {

/// The signature `First, Views...`, where the views come as a `std::tuple`.
template <class First, class Views>
struct Parameters;

template <class First, class... Views>
struct Parameters<First, std::tuple<Views...>> {
  using Wanted = void(First, Views...);

  template <class F>
  static constexpr bool fit = std::is_invocable_v<F, First, Views...>;
  /// For a caller that passes variables and not temporaries.
  template <class F>
  static constexpr bool fit_as_variables = std::is_invocable_v<F, First&, Views&...>;
};

template <class Wanted, bool Fits>
void check_stage_callable() {
  static_assert(Fits,
                "sluice: this callable must take (sluice::Chunk&, views...), with one view for "
                "each access, in order: "
                "Rows<const T> for reads(channel), Rows<T> for writes(channel), Records likewise "
                "for a ragged one, "
                "std::span<const T> for reads(resident), std::span<T> for other accesses to a "
                "resident, and T& for "
                "uses(resource), which on_cpu leaves out. Wanted, in this diagnostic, is the exact "
                "signature");
}

template <class Wanted, bool Fits>
void check_for_each_functor() {
  static_assert(Fits,
                "sluice: the functor of for_each must have a const operator() that takes "
                "(sluice::Position, views...), "
                "with one view for each access, in order: Rows<const T> for reads(channel), "
                "Rows<T> for writes(channel), "
                "Records likewise for a ragged one, std::span<const T> for reads(resident), and "
                "std::span<T> for other "
                "accesses to a resident. Wanted, in this diagnostic, is the exact signature");
}

/// Whether the callable of `iterate` is as for `stage`, and not as for `for_each`. Asking whether a
/// generic lambda fits compiles its body, so the order matters: `auto at` takes the first, and
/// `auto& chunk` only the second.
template <class F, class Views>
constexpr bool launches_steps() {
  if constexpr (Parameters<Position, Views>::template fit<const F&>) {
    return false;
  } else if constexpr (Parameters<Chunk&, Views>::template fit<F&>) {
    return true;
  } else {
    static_assert(
        Parameters<StepPosition, Views>::template fit_as_variables<const F&>,
        "sluice: the callable of iterate must take (sluice::Position, in, out, views...) or "
        "(sluice::Chunk&, in, out, views...), with Rows<const T> for in, Rows<T> for out, and "
        "one view for each further access, in order");
    return false;
  }
}

template <class Wanted, bool Fits>
void check_map_functor() {
  static_assert(Fits,
                "sluice: the functor of map must have a const operator() that takes one value of "
                "each channel, in order. "
                "Wanted, in this diagnostic, has the exact parameters");
}

template <class Wanted, bool Fits>
void check_merge_functor() {
  static_assert(Fits,
                "sluice: the merge of reduce must have a const operator() that takes (Total, "
                "Total) and returns their "
                "total. Wanted, in this diagnostic, is the exact signature");
}

/// What a map's functor returns. One that cannot be called gets a stand-in, so that `map` is still
/// chosen and can say what is wrong.
template <class F, class... In>
using MapResult =
    typename std::conditional_t<std::is_invocable_v<const F&, In...>,
                                std::invoke_result<const F&, In...>, std::type_identity<int>>::type;

}  // namespace sluice::detail
