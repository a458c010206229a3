// Scans: the folds of all prefixes of each row or segment, or with `_right` of all suffixes.
//
// A scan goes along the last axis, unless an `Axis` or `Segments` follow the array. Of [a, b, c], with z:
//
//   inclusive_scan(xs, op)            [a, ab, abc]          _right: [abc, bc, c]
//   inclusive_scan(xs, z, op)         [za, zab, zabc]               [abcz, bcz, cz]
//   exclusive_scan(xs, z, op)         [z, za, zab]                  [bcz, cz, z]
//   exclusive_scan_total(xs, z, op)   that and zabc                 that and abcz
//   full_scan(xs, z, op)              [z, za, zab, zabc]            [abcz, bcz, cz, z]
//
// Integers are scanned in the type of z, by the rule of `fold`.
#pragma once

#include <tuple>
#include <utility>

#include "keel/fold.hpp"

namespace keel {
namespace detail {

template <ScanKind kind, class A, class W, class Init, class F>
auto scan_array(Direction direction, const A& xs, const W& where, const Init& init, F& op, Location source) {
  static_assert(OneLine<W>, "keel: a scan goes along one Axis, or within Segments; use reshape to join axes");
  using T = accumulator_t<unwrap_t<A>, Init>;
  using Scanned = ArrayExpr<T, A::rank>;
  using Result = std::conditional_t<kind == ScanKind::exclusive_total, std::tuple<Scanned, Folded<T, A, W>>, Scanned>;
  return make_state<Result>(detail::scan(kind, direction, to_values<T>(as_scalar(xs), source), along(where),
                                         initial_values<T>(init, source), combiner<T>(op, source), source));
}

}  // namespace detail

#define KEEL_DETAIL_SCAN(name, kind, direction)                                                                \
  template <detail::ArrayLike A, detail::Where W, detail::ScalarLike Init, class F>                            \
  auto name(const A& xs, const W& where, const Init& z, F op, detail::Location source = detail::here()) {      \
    return detail::scan_array<detail::ScanKind::kind>(detail::Direction::direction, xs, where, z, op, source); \
  }                                                                                                            \
  template <detail::ArrayLike A, detail::ScalarLike Init, class F>                                             \
  auto name(const A& xs, const Init& z, F op, detail::Location source = detail::here()) {                      \
    return keel::name(xs, Axis{-1}, z, op, source);                                                            \
  }

#define KEEL_DETAIL_PLAIN_SCAN(name, direction)                                                     \
  template <detail::ArrayLike A, detail::Where W, class F>                                          \
  auto name(const A& xs, const W& where, F op, detail::Location source = detail::here()) {          \
    return detail::scan_array<detail::ScanKind::inclusive>(detail::Direction::direction, xs, where, \
                                                           detail::NoInitial{}, op, source);        \
  }                                                                                                 \
  template <detail::ArrayLike A, class F>                                                           \
  auto name(const A& xs, F op, detail::Location source = detail::here()) {                          \
    return keel::name(xs, Axis{-1}, op, source);                                                    \
  }

KEEL_DETAIL_PLAIN_SCAN(inclusive_scan, from_left)
KEEL_DETAIL_PLAIN_SCAN(inclusive_scan_right, from_right)
KEEL_DETAIL_SCAN(inclusive_scan, inclusive, from_left)
KEEL_DETAIL_SCAN(inclusive_scan_right, inclusive, from_right)
KEEL_DETAIL_SCAN(exclusive_scan, exclusive, from_left)
KEEL_DETAIL_SCAN(exclusive_scan_right, exclusive, from_right)
KEEL_DETAIL_SCAN(exclusive_scan_total, exclusive_total, from_left)
KEEL_DETAIL_SCAN(exclusive_scan_total_right, exclusive_total, from_right)
KEEL_DETAIL_SCAN(full_scan, full, from_left)
KEEL_DETAIL_SCAN(full_scan_right, full, from_right)

#undef KEEL_DETAIL_PLAIN_SCAN
#undef KEEL_DETAIL_SCAN

/// The sum of each prefix, in the type that `sum` gives. It counts `bool`s.
template <detail::ArrayLike A, detail::OneLine W = Axis>
auto cumsum(const A& xs, const W& where = Axis{-1}, detail::Location source = detail::here()) {
  static_assert(A::rank > 0, "keel: an array of rank 0 has no axis to go along");
  using Summed = std::conditional_t<std::same_as<detail::unwrap_t<A>, bool>, ArrayExpr<int>, A>;
  return detail::make_array_expr<detail::sum_t<Summed>, A::rank>(
      detail::cumsum(detail::fields_of(xs), detail::along(where), source));
}

/// The fold of each `window` consecutive elements of an axis: n - window + 1 of them, or none. Its cost does not grow
/// with `window`. One below 1 is a `ShapeError`.
template <detail::ArrayLike A, class F>
auto rolling(const A& xs, const detail::Integer& window, Axis axis, F op) {
  static_assert(A::rank > 0, "keel: an array of rank 0 has no axis to go along");
  return detail::make_like<A>(detail::rolling(detail::fields_of(xs), window.value, axis.index,
                                              detail::combiner<detail::unwrap_t<A>>(op, window.source), window.source));
}

template <detail::ArrayLike A, class F>
auto rolling(const A& xs, const detail::Integer& window, F op) {
  return keel::rolling(xs, window, Axis{-1}, std::move(op));
}

}  // namespace keel
