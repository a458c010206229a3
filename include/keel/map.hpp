// Making arrays, and working on them element by element.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "keel/array_expr.hpp"
#include "keel/detail/state.hpp"

namespace keel {

/// `f(i, j, ...)` at each index. A shape is `{n, m}`, a `Shape`, an `Index`, or a bare extent; a negative extent is a
/// `ShapeError`. If `f` gives arrays they are stacked, with their axes last, and must all have one shape.
template <detail::IndexLike S, class F>
auto generate(const S& shape, F f, detail::Location source = detail::here()) {
  constexpr std::size_t rank = detail::index_rank<S>;
  using Result = decltype(detail::call_with_index<rank>(f, {}));
  if constexpr (detail::exceeds_element<Result>()) {
    return detail::stack_results<rank>([&](detail::Fields index) { return detail::call_with_index<rank>(f, index); },
                                       [&](const detail::StateLayout& layout, detail::Callback state) {
                                         return detail::generate_states(detail::index_values(shape, source), layout,
                                                                        state, source);
                                       },
                                       source);
  } else {
    using T = detail::returned_t<Result>;
    return detail::make_array_expr<T, rank>(detail::generate(
        detail::index_values(shape, source),
        [&](detail::Fields index) { return detail::to_values<T>(detail::call_with_index<rank>(f, index), source); },
        source));
  }
}

template <std::size_t R, class F>
auto generate(const detail::BracedShape<R>& shape, F f, detail::Location source = detail::here()) {
  return keel::generate(detail::to_shape(shape), std::move(f), source);
}

/// `x` at each index.
template <detail::IndexLike S, detail::ScalarLike X>
auto fill(const S& shape, const X& x, detail::Location source = detail::here()) {
  using T = detail::element_t<X>;
  return detail::make_array_expr<T, detail::index_rank<S>>(
      detail::fill(detail::index_values(shape, source), detail::to_values<T>(x, source), source));
}

template <std::size_t R, detail::ScalarLike X>
auto fill(const detail::BracedShape<R>& shape, const X& x, detail::Location source = detail::here()) {
  return keel::fill(detail::to_shape(shape), x, source);
}

/// 0, 1, ..., n - 1.
ArrayExpr<std::int64_t> iota(const detail::Integer& n);

/// The array of rank 0 that holds `x`. Running it leaves the result on the device.
template <detail::ScalarLike X>
auto unit(const X& x, detail::Location source = detail::here()) {
  using T = detail::element_t<X>;
  return detail::make_array_expr<T, 0>(detail::to_values<T>(x, source));
}

namespace detail {

/// Calls `f` on those `arguments` that are not `Absent`.
template <class F, class... Arguments>
auto with_present(const F& f, const Arguments&... arguments) {
  constexpr std::size_t count = (std::size_t{!std::same_as<Arguments, Absent>} + ...);
  const auto all = std::tie(arguments...);
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return f(std::get<K>(all)...);
  }(std::make_index_sequence<count>{});
}

/// Calls `f(last, others...)`: a function comes last in a call, where C++ cannot deduce it after a pack.
template <class F, class... Arguments>
auto with_last_first(const F& f, const Arguments&... arguments) {
  const auto all = std::tie(arguments...);
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return f(std::get<sizeof...(K)>(all), std::get<K>(all)...);
  }(std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

template <class F, class... As>
auto map_arrays(Location source, F f, const As&... arrays) {
  static_assert((ArrayLike<As> && ...), "keel: map takes arrays and then a function; capture a scalar in the function");
  using Result = decltype(detail::call<Expr<unwrap_t<As>>...>(f, {}));
  if constexpr (exceeds_element<Result>()) {
    return stack_results<common_rank<As...>>(
        [&](Fields elements) { return detail::call<Expr<unwrap_t<As>>...>(f, elements); },
        [&](const StateLayout& layout, Callback state) {
          return map_states(std::array{fields_of(arrays)...}, layout, state, source);
        },
        source);
  } else {
    using T = returned_t<Result>;
    return make_array_expr<T, common_rank<As...>>(detail::map(
        std::array{fields_of(arrays)...},
        [&](Fields elements) { return to_values<T>(detail::call<Expr<unwrap_t<As>>...>(f, elements), source); },
        source));
  }
}

/// A slice along the first axis.
template <class A>
using SliceOf = std::conditional_t<(rank_of<A> > 1), ArrayExpr<unwrap_t<A>, (rank_of<A> > 1 ? rank_of<A> - 1 : 0)>,
                                   Expr<unwrap_t<A>>>;

template <class F, class... As>
auto map_slices(Location source, F f, const As&... arrays) {
  static_assert(
      ((ArrayLike<As> && rank_of<As> > 0) && ...),
      "keel: vmap takes arrays with at least one axis and then a function; capture anything else in the function");
  return stack_results<1>([&](Fields slices) { return detail::call<SliceOf<As>...>(f, slices); },
                          [&](const StateLayout& layout, Callback state) {
                            return detail::vmap(std::array{fields_of(arrays)...}, layout, state, source);
                          },
                          source);
}

template <ArrayLike... As>
auto zip_arrays(Location source, const As&... arrays) {
  return make_array_expr<std::tuple<unwrap_t<As>...>, common_rank<As...>>(
      detail::zip(std::array{fields_of(arrays)...}, source));
}

struct Map {
  static auto call(Location source, const auto&... arguments) {
    return with_last_first([&](const auto&... all) { return map_arrays(source, all...); }, arguments...);
  }
};

struct Vmap {
  static auto call(Location source, const auto&... arguments) {
    return with_last_first([&](const auto&... all) { return map_slices(source, all...); }, arguments...);
  }
};

struct Zip {
  static auto call(Location source, const auto&... arrays) { return zip_arrays(source, arrays...); }
};

struct ZipWith {
  static auto call(Location source, const auto&... arguments) {
    const auto zip_and_map = [&]<class... As>(const auto& f, const As&... arrays) {
      const auto zipped = zip_arrays(source, arrays...);
      return std::apply([&](const auto&... parts) { return map_arrays(source, f, parts...); },
                        make_state<std::tuple<Like<As>...>>(fields_of(zipped)));
    };
    return with_last_first(zip_and_map, arguments...);
  }
};

}  // namespace detail

// A pack cannot be followed by a default argument, so the first overload has places for eight arguments and learns
// the caller's line. The second takes any more.
#define KEEL_DETAIL_VARIADIC(name, Operation)                                                                         \
  template <detail::ArrayLike A, class B, class C = detail::Absent, class D = detail::Absent,                         \
            class E = detail::Absent, class F = detail::Absent, class G = detail::Absent, class H = detail::Absent>   \
  auto name(const A& a, const B& b, const C& c = {}, const D& d = {}, const E& e = {}, const F& f = {},               \
            const G& g = {}, const H& h = {}, detail::Location source = detail::here()) {                             \
    return detail::with_present([&](const auto&... all) { return detail::Operation::call(source, all...); }, a, b, c, \
                                d, e, f, g, h);                                                                       \
  }                                                                                                                   \
  template <detail::ArrayLike A, class... Rest>                                                                       \
    requires(sizeof...(Rest) >= 8)                                                                                    \
  auto name(const A& a, const Rest&... rest) {                                                                        \
    return detail::Operation::call({}, a, rest...);                                                                   \
  }

/// `map(xs, ys, ..., f)`: `f(x, y, ...)` at each index. Arrays of different shapes are a `ShapeError`.
KEEL_DETAIL_VARIADIC(map, Map)

/// `vmap(xs, ys, ..., f)`: `f` of the slices along the first axis, stacked. Different extents there are a `ShapeError`.
KEEL_DETAIL_VARIADIC(vmap, Vmap)

/// `zip(xs, ys, ...)`: the array of tuples, over the smallest extent of each axis.
KEEL_DETAIL_VARIADIC(zip, Zip)

/// `zip_with(xs, ys, ..., f)`: as `map`, over the smallest extent of each axis.
KEEL_DETAIL_VARIADIC(zip_with, ZipWith)

#undef KEEL_DETAIL_VARIADIC

/// A `std::tuple` of the arrays `f(x)` one after another, and the `xs.size() + 1` offsets at which they start and end.
template <detail::ArrayLike A, class F>
auto flat_map(const A& xs, F f, detail::Location source = detail::here()) {
  using X = Expr<detail::unwrap_t<A>>;
  using Result = decltype(detail::call<X>(f, {}));
  static_assert(A::rank == 1 && detail::ArrayLike<Result> && detail::rank_of<Result> == 1,
                "keel: flat_map takes an array of rank 1, and a function that gives one");
  using Part = ArrayExpr<detail::element_t<Result>>;
  return detail::make_state<std::tuple<Part, ArrayExpr<std::int64_t>>>(detail::flat_map(
      detail::fields_of(xs),
      [&](detail::Fields x) { return detail::state_values<Part>(detail::call<X>(f, x), source); }, source));
}

/// A `std::tuple` with an array for each part of the elements. It costs nothing.
template <detail::ArrayLike A>
auto unzip(const A& xs) {
  using T = detail::unwrap_t<A>;
  static_assert(detail::Compound<T>, "keel: unzip needs an array of tuples, pairs, arrays or structs");
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return detail::make_state<std::tuple<ArrayExpr<detail::part_t<T, K>, A::rank>...>>(detail::fields_of(xs));
  }(std::make_index_sequence<detail::Parts<T>::count>{});
}

}  // namespace keel
