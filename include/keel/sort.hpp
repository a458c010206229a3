// Sorting along the last axis, and searching what is sorted.
//
// Sorts are ascending and stable. -0 equals +0, and NaN comes last. Compound keys are compared field by field.
#pragma once

#include <cstdint>
#include <tuple>

#include "keel/array_expr.hpp"
#include "keel/detail/state.hpp"

namespace keel {
namespace detail {

template <ArrayLike A>
auto keys_of(const A& keys) {
  static_assert(A::rank > 0, "keel: an array of rank 0 has no axis to go along");
  return fields_of(keys);
}

}  // namespace detail

/// The elements of each row in order.
template <detail::ArrayLike A>
auto sort(const A& xs, detail::Location source = detail::here()) {
  return detail::make_like<A>(detail::sort(detail::keys_of(xs), {}, source));
}

/// The positions within its row that each row's elements come from, when sorted.
template <detail::ArrayLike A>
auto argsort(const A& xs, detail::Location source = detail::here()) {
  const detail::Value order = detail::argsort(detail::keys_of(xs), source);
  return detail::make_array_expr<std::int64_t, A::rank>({&order, 1});
}

/// A tuple of the sorted keys and the values that go with them. Different shapes are a `ShapeError`.
template <detail::ArrayLike Keys, detail::ArrayLike A>
auto sort_by_key(const Keys& keys, const A& values, detail::Location source = detail::here()) {
  return detail::make_state<std::tuple<detail::Like<Keys>, detail::Like<A, detail::common_rank<Keys, A>>>>(
      detail::sort(detail::keys_of(keys), detail::fields_of(values), source));
}

/// The first position in `sorted` whose element is not before `x` in the order of `sort`. `x` is a scalar or an array
/// of them.
template <detail::ArrayLike A, detail::Operand X>
auto lower_bound(const A& sorted, const X& x, detail::Location source = detail::here()) {
  static_assert(A::rank == 1, "keel: lower_bound searches an array of rank 1; use slice");
  using T = detail::common_t<A, X>;
  return detail::lift<std::int64_t, X>(detail::lower_bound(detail::to_values<T>(detail::as_scalar(sorted), source),
                                                           detail::to_values<T>(detail::as_scalar(x), source), source));
}

}  // namespace keel
