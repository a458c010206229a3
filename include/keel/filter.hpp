// Operations whose result has a length that depends on the data. All keep the order.
//
// The host must learn that length, so `run` waits for the device at each of them.
#pragma once

#include <tuple>

#include "keel/map.hpp"

namespace keel {
namespace detail {

template <ArrayLike A>
auto sequence_of(const A& xs) {
  static_assert(
      A::rank == 1,
      "keel: this operation takes an array of rank 1; use flatten, or filter rows by filter(xs, keep, Axis{0})");
  return fields_of(xs);
}

template <ArrayLike A, class Keep>
auto filter_array(const A& xs, const Keep& keep, bool with_rest, Location source) {
  if constexpr (ArrayLike<Keep>) {
    static_assert(std::same_as<unwrap_t<Keep>, bool>, "keel: a condition must be a bool; compare the number with 0");
    return detail::filter(sequence_of(xs), sequence_of(keep)[0], with_rest, source);
  } else {
    return filter_array(xs, map_arrays(source, keep, xs), with_rest, source);
  }
}

}  // namespace detail

/// The elements for which `keep(x)` holds. `keep` may also be an array of `bool`; another length is a `ShapeError`.
template <detail::ArrayLike A, class Keep>
auto filter(const A& xs, const Keep& keep, detail::Location source = detail::here()) {
  return detail::make_like<A>(detail::filter_array(xs, keep, false, source));
}

/// The slices along an axis for which `keep`, an array of `bool` of rank 1, holds.
template <detail::ArrayLike A, detail::ArrayLike Keep>
auto filter(const A& xs, const Keep& keep, Axis axis, detail::Location source = detail::here()) {
  static_assert(std::same_as<detail::unwrap_t<Keep>, bool> && Keep::rank == 1,
                "keel: slices are chosen by an array of bool of rank 1");
  return detail::make_like<A>(
      detail::filter_slices(detail::fields_of(xs), detail::fields_of(keep)[0], axis.index, source));
}

/// A tuple of those elements and the others.
template <detail::ArrayLike A, class Keep>
auto partition(const A& xs, const Keep& keep, detail::Location source = detail::here()) {
  return detail::make_state<std::tuple<detail::Like<A>, detail::Like<A>>>(detail::filter_array(xs, keep, true, source));
}

/// For each `x`, `element(x, k)` for each `k` below `count(x)`. A negative count is a `ShapeError`.
template <detail::ArrayLike A, class Count, class Element>
auto expand(const A& xs, Count count, Element element, detail::Location source = detail::here()) {
  const auto counts = detail::map_arrays(source, count, xs);
  static_assert(detail::HostInteger<detail::unwrap_t<std::remove_const_t<decltype(counts)>>>,
                "keel: expand's count must be an integer; convert with keel::cast<int>(x)");
  const auto call = [&](detail::Fields arguments) {
    return detail::call<Expr<detail::unwrap_t<A>>, Expr<std::int64_t>>(element, arguments);
  };
  using T = detail::returned_t<decltype(call({}))>;
  return detail::make_array_expr<T, 1>(detail::expand(
      detail::sequence_of(xs), detail::fields_of(counts)[0],
      [&](detail::Fields arguments) { return detail::to_values<T>(call(arguments), source); }, source));
}

/// The first of each run of adjacent elements that are `==`.
template <detail::ArrayLike A>
auto unique(const A& xs, detail::Location source = detail::here()) {
  return detail::make_like<A>(detail::unique(detail::sequence_of(xs), source));
}

/// A tuple of `unique(keys)` and the fold of the values of each run. Different lengths are a `ShapeError`.
template <detail::ArrayLike Keys, detail::ArrayLike A, class F>
auto reduce_by_key(const Keys& keys, const A& values, F op, detail::Location source = detail::here()) {
  return detail::make_state<std::tuple<detail::Like<Keys>, detail::Like<A>>>(
      detail::reduce_by_key(detail::sequence_of(keys), detail::sequence_of(values),
                            detail::combiner<detail::unwrap_t<A>>(op, source), source));
}

/// A tuple of the distinct keys in ascending order, and the fold of each one's values in their order. All NaNs are one
/// key. Different lengths are a `ShapeError`.
template <detail::ArrayLike Keys, detail::ArrayLike A, class F>
auto group_by(const Keys& keys, const A& values, F op, detail::Location source = detail::here()) {
  return detail::make_state<std::tuple<detail::Like<Keys>, detail::Like<A>>>(
      detail::group_by(detail::sequence_of(keys), detail::sequence_of(values),
                       detail::combiner<detail::unwrap_t<A>>(op, source), source));
}

}  // namespace keel
