// Sending elements to computed places.
//
// A target of `skip` on any axis drops the element; any other target outside `into` is an `IndexError`. Collisions
// combine in any order, so `combine(old, new)` must be associative and commutative.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "keel/map.hpp"

namespace keel {

/// It fits 32 bits, and no slip in arithmetic or saturating cast is likely to give it.
inline constexpr std::int64_t skip = -2'000'000'011;

namespace detail {

template <class Into, class Targets, class X>
auto scatter_array(const Into& into, const Targets& targets, const X& values, std::optional<Callback> combine,
                   Location source) {
  using Target = unwrap_t<Targets>;
  static_assert(
      field_count<Target> == Into::rank,
      "keel: a target has one integer for each axis of the array; to scatter rows, give Axis{0} after the values");
  static_assert(common_rank<Targets, X> == Targets::rank);
  for_each_index<field_count<Target>>([](auto k) {
    static_assert(is_integer(field_types<Target>[k]),
                  "keel: a target must be an integer; convert with keel::cast<std::int64_t>(x)");
  });
  return make_like<Into>(detail::scatter(fields_of(into), fields_of(targets),
                                         to_values<unwrap_t<Into>>(as_scalar(values), source), combine, source));
}

template <class Into, class Targets, class X>
auto scatter_slices_of(const Into& into, const Targets& targets, const X& values, Axis axis,
                       std::optional<Callback> combine, Location source) {
  static_assert(HostInteger<unwrap_t<Targets>> && Targets::rank == 1,
                "keel: slices are chosen by an array of integers of rank 1");
  static_assert(common_rank<Into, X> == Into::rank);
  return make_like<Into>(detail::scatter_slices(fields_of(into), fields_of(targets)[0],
                                                to_values<unwrap_t<Into>>(as_scalar(values), source), axis.index,
                                                combine, source));
}

}  // namespace detail

/// `into`, with each of `values` combined in at its place in `indices`: integers for rank 1, else tuples. `values`
/// has the shape of `indices`, or is one scalar.
template <detail::ArrayLike Into, detail::ArrayLike I, detail::Operand X, class F>
auto scatter(const Into& into, const I& indices, const X& values, F combine, detail::Location source = detail::here()) {
  return detail::scatter_array(into, indices, values, detail::combiner<detail::unwrap_t<Into>>(combine, source),
                               source);
}

/// The same, but a value replaces the old one. One whole value wins a collision.
template <detail::ArrayLike Into, detail::ArrayLike I, detail::Operand X>
auto scatter(const Into& into, const I& indices, const X& values, detail::Location source = detail::here()) {
  return detail::scatter_array(into, indices, values, std::nullopt, source);
}

/// `into`, with slice `i` of `values` along an axis combined into slice `targets(i)`. `values` has the other extents of
/// `into`, or is one scalar.
template <detail::ArrayLike Into, detail::ArrayLike I, detail::Operand X, class F>
auto scatter(const Into& into, const I& targets, const X& values, Axis axis, F combine,
             detail::Location source = detail::here()) {
  return detail::scatter_slices_of(into, targets, values, axis,
                                   detail::combiner<detail::unwrap_t<Into>>(combine, source), source);
}

/// The same, but a slice replaces the old one. One whole slice wins a collision.
template <detail::ArrayLike Into, detail::ArrayLike I, detail::Operand X>
auto scatter(const Into& into, const I& targets, const X& values, Axis axis, detail::Location source = detail::here()) {
  return detail::scatter_slices_of(into, targets, values, axis, std::nullopt, source);
}

/// `into`, with each `xs(i, j, ...)` combined in at index `target(i, j, ...)`.
template <detail::ArrayLike Into, detail::ArrayLike A, class Target, class F>
auto permute(const Into& into, const A& xs, Target target, F combine, detail::Location source = detail::here()) {
  const auto shape = detail::make_index<A::rank>(detail::shape_of(detail::fields_of(xs)[0], source));
  const auto targets = keel::generate(shape, std::move(target), source);
  return keel::scatter(into, targets, xs, std::move(combine), source);
}

/// How often each of 0, ..., bins - 1 stands in `indices`.
template <detail::ArrayLike I>
ArrayExpr<std::int64_t> histogram(const I& indices, const detail::Integer& bins) {
  static_assert(detail::HostInteger<detail::unwrap_t<I>>,
                "keel: histogram counts integers; convert with keel::cast<int>(xs * bins)");
  const detail::Value counts = detail::histogram(detail::fields_of(indices)[0], bins.value, bins.source);
  return detail::make_array_expr<std::int64_t, 1>({&counts, 1});
}

}  // namespace keel
