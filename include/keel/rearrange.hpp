// The same elements in other places. None of these moves data until a result needs it.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "keel/map.hpp"

namespace keel {

/// The same elements in another shape. Another count of elements is a `ShapeError`.
template <detail::ArrayLike A, detail::IndexLike S>
auto reshape(const A& xs, const S& shape, detail::Location source = detail::here()) {
  return detail::make_like<A, detail::index_rank<S>>(
      detail::reshape(detail::fields_of(xs), detail::index_values(shape, source), source));
}

template <detail::ArrayLike A, std::size_t R>
auto reshape(const A& xs, const detail::BracedShape<R>& shape, detail::Location source = detail::here()) {
  return keel::reshape(xs, detail::to_shape(shape), source);
}

/// All elements in row-major order, as rank 1.
template <detail::ArrayLike A>
auto flatten(const A& xs, detail::Location source = detail::here()) {
  return detail::make_like<A, 1>(detail::flatten(detail::fields_of(xs), source));
}

/// `xs` repeated along a new axis of extent `n`, at position `axis` of the result.
template <detail::ArrayLike A>
auto replicate(const A& xs, Axis axis, const detail::Integer& n) {
  return detail::make_like<A, A::rank + 1>(detail::replicate(detail::fields_of(xs), axis.index, n.value, n.source));
}

/// As NumPy's: new axes in front, and extents of 1 stretched. Any other difference is a `ShapeError`.
template <detail::ArrayLike A, detail::IndexLike S>
auto broadcast_to(const A& xs, const S& shape, detail::Location source = detail::here()) {
  static_assert(detail::index_rank<S> >= A::rank, "keel: broadcast_to cannot take axes away; use slice");
  return detail::make_like<A, detail::index_rank<S>>(
      detail::broadcast_to(detail::fields_of(xs), detail::index_values(shape, source), source));
}

template <detail::ArrayLike A, std::size_t R>
auto broadcast_to(const A& xs, const detail::BracedShape<R>& shape, detail::Location source = detail::here()) {
  return keel::broadcast_to(xs, detail::to_shape(shape), source);
}

/// Part of an axis: `Range{}` is all of it, and `Range{begin, end, step}` has the positions from `begin` below `end`.
/// With a negative step they go from `begin` down to above `end`.
class Range {
 public:
  Range() = default;
  Range(const detail::Integer& begin, const detail::Integer& end, const detail::Integer& step = 1)
      : values_{detail::AxisSlice::Kind::range, begin.value, end.value, step.value} {}

 private:
  friend detail::Access;
  detail::AxisSlice values_;
};

namespace detail {

template <class S>
concept SliceLike = IntegerLike<S> || std::same_as<S, Range>;

template <SliceLike S>
AxisSlice to_slice(const S& s, Location source) {
  if constexpr (IntegerLike<S>) {
    return {.kind = AxisSlice::Kind::index, .begin = Integer(s, source).value};
  } else {
    return Access::values(s);
  }
}

template <class... Ss>
inline constexpr std::size_t count_ranges = (std::size_t{std::same_as<Ss, Range>} + ... + 0);

template <std::size_t Ranges, ArrayLike A, SliceLike... Rest>
auto slice_array(Location source, const A& xs, AxisSlice first, const Rest&... rest) {
  static_assert(1 + sizeof...(Rest) == A::rank, "keel: slice takes one index or Range for each axis of the array");
  return make_like<A, Ranges + count_ranges<Rest...>>(
      detail::slice(fields_of(xs), std::array{std::move(first), to_slice(rest, source)...}, source));
}

template <std::size_t Ranges, ArrayLike A, class... Rest>
auto update_array(Location source, const A& xs, const AxisSlice& first, const Rest&... rest) {
  static_assert(sizeof...(Rest) == A::rank, "keel: update takes one index or Range for each axis, and then the values");
  const auto replace = [&]<class X>(const X& values, const auto&... slices) {
    static_assert(rank_of<X> == 0 || rank_of<X> == Ranges + count_ranges<Rest...>,
                  "keel: update's values are a scalar, or an array with an axis for each Range");
    return make_like<A>(detail::update(fields_of(xs), std::array{first, to_slice(slices, source)...},
                                       to_values<unwrap_t<A>>(as_scalar(values), source), source));
  };
  return with_last_first(replace, rest...);
}

}  // namespace detail

/// Takes an index (the axis goes) or a `Range` from each axis. Anything but 0 <= begin <= end <= extent with a step
/// above 0, or -1 <= end <= begin < extent with one below, is an `IndexError`.
template <detail::ArrayLike A, detail::SliceLike... Rest>
auto slice(const A& xs, detail::Located<Range> first, const Rest&... rest) {
  return detail::slice_array<1>(first.source, xs, detail::to_slice(first.value, first.source), rest...);
}

template <detail::ArrayLike A, detail::SliceLike... Rest>
auto slice(const A& xs, const detail::Integer& first, const Rest&... rest) {
  return detail::slice_array<0>(first.source, xs, {.kind = detail::AxisSlice::Kind::index, .begin = first.value},
                                rest...);
}

/// `update(xs, s..., values)`: `xs` with that slice replaced by a scalar or an array. An array of another shape is a
/// `ShapeError`. If nothing else needs `xs`, as with a loop's state, it costs only the elements written.
template <detail::ArrayLike A, class... Rest>
auto update(const A& xs, detail::Located<Range> first, const Rest&... rest) {
  return detail::update_array<1>(first.source, xs, detail::to_slice(first.value, first.source), rest...);
}

template <detail::ArrayLike A, class... Rest>
auto update(const A& xs, const detail::Integer& first, const Rest&... rest) {
  return detail::update_array<0>(first.source, xs, {.kind = detail::AxisSlice::Kind::index, .begin = first.value},
                                 rest...);
}

/// Axis `k` of the result is axis `order[k]` of `xs`. An order that does not name each axis once is a `UsageError`.
template <detail::ArrayLike A>
auto transpose(const A& xs, const std::array<int, A::rank>& order, detail::Location source = detail::here()) {
  return detail::make_like<A>(detail::transpose(detail::fields_of(xs), order, source));
}

// Without this, `{0, 1}` would suit the `Location` below just as well.
template <detail::ArrayLike A, std::size_t R>
// NOLINTNEXTLINE(modernize-avoid-c-arrays): only a C array's length is deduced from braces
auto transpose(const A& xs, const int (&order)[R], detail::Location source = detail::here()) {
  static_assert(R == A::rank, "keel: the order of a transpose names each axis of the array");
  return keel::transpose(xs, std::to_array(order), source);
}

/// The axes in reverse order.
template <detail::ArrayLike A>
auto transpose(const A& xs, detail::Location source = detail::here()) {
  std::array<int, A::rank> order{};
  int axis = static_cast<int>(A::rank);
  for (int& k : order) k = --axis;
  return keel::transpose(xs, order, source);
}

/// The elements of an axis in reverse order.
template <detail::ArrayLike A>
auto reverse(const A& xs, Axis axis = Axis{-1}, detail::Location source = detail::here()) {
  return detail::make_like<A>(detail::reverse(detail::fields_of(xs), axis.index, source));
}

/// Moves element `i` of an axis to `i + by`, round the end.
template <detail::ArrayLike A>
auto roll(const A& xs, const detail::Integer& by, Axis axis = Axis{-1}) {
  return detail::make_like<A>(detail::roll(detail::fields_of(xs), by.value, axis.index, by.source));
}

/// `xs` and then `ys` along an axis. Other extents that differ are a `ShapeError`.
template <detail::ArrayLike A, detail::ArrayLike B>
auto concatenate(const A& xs, const B& ys, Axis axis = Axis{-1}, detail::Location source = detail::here()) {
  using Result = detail::Lifted<detail::common_t<A, B>, A, B>;
  return detail::Access::make<Result>(detail::concatenate(detail::fields_of(Result(xs, source)),
                                                          detail::fields_of(Result(ys, source)), axis.index, source));
}

namespace detail {

/// Any array that converts to `Result`, with the line that gave it.
template <class Result>
struct LocatedArray {
  template <ArrayLike A>
  // NOLINTNEXTLINE(google-explicit-constructor): an argument type
  LocatedArray(const A& array, Location place = here()) : value(array, place), source(place) {}

  Result value;
  Location source;
};

}  // namespace detail

/// The arrays along a new first axis, with the element type of the first. Different shapes are a `ShapeError`.
template <detail::ArrayLike A, detail::ArrayLike... Rest>
auto stack(const A& xs, const std::type_identity_t<detail::LocatedArray<detail::Like<A>>>& ys, const Rest&... rest) {
  using detail::fields_of;
  return detail::make_like<A, A::rank + 1>(detail::stack(
      std::array{fields_of(xs), fields_of(ys.value), fields_of(detail::Like<A>(rest, ys.source))...}, ys.source));
}

template <detail::ArrayLike A>
auto stack(const A& xs, detail::Location source = detail::here()) {
  return keel::replicate(xs, Axis{0}, {1, source});
}

/// `xs(f(i, j, ...))` at each index of `shape`. An index outside `xs` is an `IndexError`.
template <detail::ArrayLike A, detail::IndexLike S, class F>
auto backpermute(const A& xs, const S& shape, F f, detail::Location source = detail::here()) {
  constexpr std::size_t rank = detail::index_rank<S>;
  const auto element = [&](detail::Fields index) {
    const auto from = detail::call_with_index<rank>(f, index);
    static_assert(detail::field_count<detail::returned_t<decltype(from)>> == A::rank,
                  "keel: the function must return one index for each axis of the array");
    return detail::read(detail::fields_of(xs), detail::index_values(from, source), source);
  };
  return detail::make_like<A, rank>(detail::generate(detail::index_values(shape, source), element, source));
}

template <detail::ArrayLike A, std::size_t R, class F>
auto backpermute(const A& xs, const detail::BracedShape<R>& shape, F f, detail::Location source = detail::here()) {
  return keel::backpermute(xs, detail::to_shape(shape), std::move(f), source);
}

/// The element of `xs` at each of `indices`, which are tuples if `xs` has several axes. An index outside `xs` is an
/// `IndexError`.
template <detail::ArrayLike A, detail::ArrayLike I>
auto gather(const A& xs, const I& indices, detail::Location source = detail::here()) {
  static_assert(detail::field_count<detail::unwrap_t<I>> == A::rank,
                "keel: give one index for each axis of the array, or take rows by gather(xs, indices, Axis{0})");
  const auto element = [&](const auto& index) {
    return detail::make_expr<detail::unwrap_t<A>>(
        detail::read(detail::fields_of(xs), detail::index_values(index, source), source));
  };
  return detail::map_arrays(source, element, indices);
}

/// The slice along an axis at each of `indices`, an array of rank 1. An index outside that axis is an `IndexError`.
template <detail::ArrayLike A, detail::ArrayLike I>
auto gather(const A& xs, const I& indices, Axis axis, detail::Location source = detail::here()) {
  static_assert(detail::HostInteger<detail::unwrap_t<I>> && I::rank == 1,
                "keel: slices are chosen by an array of integers of rank 1");
  return detail::make_like<A>(
      detail::gather_slices(detail::fields_of(xs), detail::fields_of(indices)[0], axis.index, source));
}

}  // namespace keel
