#pragma once

// Turns a typed callable into one that takes bindings.

#include <cstddef>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <sluice/pipeline/detail/callables.hpp>
#include <sluice/pipeline/uses.hpp>

namespace sluice::detail {

template <class T>
Rows<T> view(std::type_identity<Rows<T>>, const Binding& binding) {
  return {static_cast<T*>(binding.data), binding.items, binding.size, binding.first};
}

template <class T>
Records<T> view(std::type_identity<Records<T>>, const Binding& binding) {
  return {static_cast<T*>(binding.data), binding.offsets, binding.items, binding.size};
}

template <class T>
std::span<T> view(std::type_identity<std::span<T>>, const Binding& binding) {
  return {static_cast<T*>(binding.data), binding.size};
}

template <class T>
T& view(std::type_identity<T&>, const Binding& binding) {
  return *static_cast<T*>(binding.data);
}

/// The parameter that one access gives a callable, as a tuple. The tuple is empty for a resource,
/// where resources are left out.
template <bool WithResources, class View>
using Parameter =
    std::conditional_t<std::is_reference_v<View> && !WithResources, std::tuple<>, std::tuple<View>>;

template <bool WithResources, class View>
Parameter<WithResources, View> parameter(const Binding& binding) {
  if constexpr (std::is_reference_v<View> && !WithResources) {
    return std::tuple<>();
  } else {
    return std::tuple<View>(view(std::type_identity<View>{}, binding));
  }
}

/// The accesses of a stage, which give the parameters of its callables.
template <class... Views>
struct Signature {
  /// The views that a callable gets, as a `std::tuple`.
  template <bool WithResources>
  using Passed = decltype(std::tuple_cat(std::declval<Parameter<WithResources, Views>>()...));

  template <bool WithResources, class F>
  static Body body(F f) {
    using Stage = Parameters<Chunk&, Passed<WithResources>>;
    check_stage_callable<typename Stage::Wanted, Stage::template fit<F&>>();
    if constexpr (Stage::template fit<F&>) {
      return [f = std::move(f)](Chunk& chunk, const Binding* bindings) mutable {
        call<WithResources>(f, chunk, bindings, std::index_sequence_for<Views...>{});
      };
    } else {
      return {};
    }
  }

  /// `f` is copied for each run; or, if it takes no arguments, called to make that run's callable.
  template <bool IsSource, class F>
  static std::function<Opened()> opener(F f) {
    return [f = std::move(f)] {
      const auto callable = [&] {
        if constexpr (std::is_invocable_v<const F&>) {
          return std::shared_ptr<std::invoke_result_t<const F&>>(new auto(f()));
        } else {
          return std::make_shared<F>(f);
        }
      }();
      return opened<IsSource>(callable);
    };
  }

 private:
  // Not a templated lambda: nvcc before 12.8 expands two packs in one of those wrongly.
  template <bool WithResources, class F, std::size_t... I>
  static decltype(auto) call(F& f, Chunk& chunk, [[maybe_unused]] const Binding* bindings,
                             std::index_sequence<I...>) {
    return std::apply(
        f, std::tuple_cat(std::tie(chunk), parameter<WithResources, Views>(bindings[I])...));
  }

  template <bool IsSource, class F>
  static Opened opened(const std::shared_ptr<F>& f) {
    using Stage = Parameters<Chunk&, Passed<false>>;
    check_stage_callable<typename Stage::Wanted, Stage::template fit<F&>>();
    Opened result;
    if constexpr (Stage::template fit<F&>) {
      result.call = [f](Chunk& chunk, const Binding* bindings) -> std::uint64_t {
        constexpr std::index_sequence_for<Views...> all;
        if constexpr (IsSource) {
          return Count(call<false>(*f, chunk, bindings, all));
        } else {
          call<false>(*f, chunk, bindings, all);
          return 0;
        }
      };
    }
    if constexpr (requires { f->finish(); }) result.finish = [f] { f->finish(); };
    return result;
  }
};

template <class... Views>
Signature<Views...> signature_of(const Use<Views>&...);

template <class... Views>
std::vector<UseSpec> specs_of(const Use<Views>&... uses) {
  return {uses.spec...};
}

/// Splits the arguments of `stage` into its accesses and the callable that comes last.
template <class... Arguments>
auto split(Arguments&&... arguments) {
  static_assert(sizeof...(Arguments) >= 1, "a stage needs a callable after its accesses");
  auto all = std::forward_as_tuple(std::forward<Arguments>(arguments)...);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    auto specs = specs_of(std::get<I>(all)...);
    return std::make_tuple(decltype(signature_of(std::get<I>(all)...)){}, std::move(specs),
                           std::get<sizeof...(I)>(std::move(all)));
  }(std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

}  // namespace sluice::detail
