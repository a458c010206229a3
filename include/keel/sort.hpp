// Sorting, selecting by rank, and searching what is sorted.
//
// Sorts are stable in both directions. -0 equals +0, and NaN is greatest. Compound keys are compared field by field.
// `where` is an `Axis`, by default the last, or `Segments`.
#pragma once

#include <cstdint>
#include <tuple>

#include "keel/fold.hpp"

namespace keel {
namespace detail {

template <ArrayLike A>
auto keys_of(const A& keys) {
  static_assert(A::rank > 0, "keel: an array of rank 0 has no axis to go along");
  return fields_of(keys);
}

template <class A, class X>
auto search_array(Bound bound, const A& sorted, const X& x, Location source) {
  static_assert(A::rank == 1, "keel: lower_bound and upper_bound search an array of rank 1; use slice");
  using T = common_t<A, X>;
  return lift<std::int64_t, X>(
      search_sorted(bound, to_values<T>(as_scalar(sorted), source), to_values<T>(as_scalar(x), source), source));
}

}  // namespace detail

/// The elements of each row or segment in order.
template <detail::ArrayLike A, detail::OneLine W = Axis>
auto sort(const A& xs, const W& where = Axis{-1}, Order order = Order::ascending,
          detail::Location source = detail::here()) {
  return detail::make_like<A>(detail::sort(detail::keys_of(xs), {}, detail::along(where), order, source));
}

template <detail::ArrayLike A>
auto sort(const A& xs, Order order, detail::Location source = detail::here()) {
  return keel::sort(xs, Axis{-1}, order, source);
}

/// The positions within its row or segment that the sorted elements come from.
template <detail::ArrayLike A, detail::OneLine W = Axis>
auto argsort(const A& xs, const W& where = Axis{-1}, Order order = Order::ascending,
             detail::Location source = detail::here()) {
  const detail::Value positions = detail::argsort(detail::keys_of(xs), detail::along(where), order, source);
  return detail::make_array_expr<std::int64_t, A::rank>({&positions, 1});
}

template <detail::ArrayLike A>
auto argsort(const A& xs, Order order, detail::Location source = detail::here()) {
  return keel::argsort(xs, Axis{-1}, order, source);
}

/// A tuple of the sorted keys and the values that go with them. Different shapes are a `ShapeError`.
template <detail::ArrayLike Keys, detail::ArrayLike A, detail::OneLine W = Axis>
auto sort_by_key(const Keys& keys, const A& values, const W& where = Axis{-1}, Order order = Order::ascending,
                 detail::Location source = detail::here()) {
  return detail::make_state<std::tuple<detail::Like<Keys>, detail::Like<A, detail::common_rank<Keys, A>>>>(
      detail::sort(detail::keys_of(keys), detail::fields_of(values), detail::along(where), order, source));
}

template <detail::ArrayLike Keys, detail::ArrayLike A>
auto sort_by_key(const Keys& keys, const A& values, Order order, detail::Location source = detail::here()) {
  return keel::sort_by_key(keys, values, Axis{-1}, order, source);
}

/// A tuple of the `k` values that begin a descending sort, and their positions. A `k` outside 0 to the extent is a
/// `ShapeError`.
template <detail::ArrayLike A>
auto top_k(const A& xs, const detail::Integer& k, Axis axis = Axis{-1}) {
  return detail::make_state<std::tuple<detail::Like<A>, ArrayExpr<std::int64_t, A::rank>>>(
      detail::top_k(detail::keys_of(xs), k.value, axis.index, k.source));
}

/// The value that a share `q` of the elements lies below, interpolated linearly, in the type that `mean` gives. `where`
/// is as for a fold. It is NaN if any element is, or if there are none. A `q` outside [0, 1] is a `UsageError`.
template <detail::ArrayLike A, detail::ScalarLike Q, detail::Where W = detail::Whole>
auto quantile(const A& xs, const Q& q, const W& where = {}, detail::Location source = detail::here()) {
  return detail::Access::make<detail::Folded<typename detail::IfNumber<A>::type, A, W>>(detail::Values{detail::quantile(
      detail::fields_of(xs)[0], detail::to_values<double>(q, source)[0], detail::along(where), source)});
}

/// `quantile(xs, 0.5, where)`.
template <detail::ArrayLike A, detail::Where W = detail::Whole>
auto median(const A& xs, const W& where = {}, detail::Location source = detail::here()) {
  return keel::quantile(xs, 0.5, where, source);
}

/// The first position in `sorted` whose element is not before `x` in the order of `sort`. `x` is a scalar or an array
/// of them.
template <detail::ArrayLike A, detail::Operand X>
auto lower_bound(const A& sorted, const X& x, detail::Location source = detail::here()) {
  return detail::search_array(detail::Bound::lower, sorted, x, source);
}

/// The first position whose element is after `x`.
template <detail::ArrayLike A, detail::Operand X>
auto upper_bound(const A& sorted, const X& x, detail::Location source = detail::here()) {
  return detail::search_array(detail::Bound::upper, sorted, x, source);
}

}  // namespace keel
