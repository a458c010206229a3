// ArrayExpr: an array that is still to be computed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "keel/expr.hpp"

namespace keel {

class Range;

namespace detail {

/// What Array and ArrayExpr share: a value for each field, the operators, and reading from scalar code.
template <class Self, class T, std::size_t R>
class ArrayHandle : public Operators<Self> {
  static_assert(R <= max_rank, "keel: an array has at most 8 axes");
  static_assert(field_count<T> >= 1 && field_count<T> <= max_fields,
                "keel: an element has from 1 to 200 primitive fields");

 public:
  using value_type = T;
  static constexpr std::size_t rank = R;

  /// The element at an index, one integer or integer Expr for each axis. Outside the array it is an `IndexError`.
  template <IntegerLike... Is>
  Expr<T> operator()(const Integer& i, const Is&... rest) const {
    static_assert(1 + sizeof...(Is) == R, "keel: give one index for each axis of the array");
    return make_expr<T>(read(values_, Values{i.value, Integer(rest, i.source).value...}, i.source));
  }

  /// The element at an `Index`, or at a tuple of integers.
  template <IndexLike I>
    requires(!IntegerLike<I>)
  Expr<T> operator()(const I& index, Location source = here()) const {
    static_assert(index_rank<I> == R, "keel: give one index for each axis of the array");
    return make_expr<T>(read(values_, index_values(index, source), source));
  }

  /// The one element of an array of rank 0.
  Expr<T> operator()() const
    requires(R == 0)
  {
    return make_expr<T>(values_);
  }

  template <class... Is>
    requires((std::same_as<Is, Range> || ArrayLike<Is> || Floating<unwrap_t<Is>>) || ...)
  Expr<T> operator()(const Is&... /*index*/) const {
    static_assert(never<Is...>, "keel: give an integer for each axis; use slice for a Range, and gather for an array");
    return {};
  }

  template <class I>
  Expr<T> operator[](const I& /*index*/) const {
    static_assert(never<I>, "keel: read xs(i) in scalar code, or xs.at(i) on the host; arrays never change");
    return {};
  }

 protected:
  void bind(Fields values) {
    for (std::size_t k = 0; k < values_.size(); ++k) values_[k] = values[k];
  }

  [[nodiscard]] const Value& first_field() const { return values_[0]; }

 private:
  friend Access;
  std::array<Value, field_count<T>> values_;
};

}  // namespace detail

/// An array of rank `R` that is still to be computed. A handle: assigning to it rebinds the name.
template <class T, std::size_t R>
class ArrayExpr : public detail::ArrayHandle<ArrayExpr<T, R>, T, R> {
 public:
  /// Using it before it is assigned is a `UsageError`.
  ArrayExpr() = default;

  /// From an `Array`, or from an array whose elements widen to `T`.
  template <detail::ArrayLike A>
    requires(detail::rank_of<A> == R)
  ArrayExpr(const A& array, detail::Location source = detail::here()) {  // NOLINT(google-explicit-constructor)
    this->bind(detail::to_values<T>(detail::as_scalar(array), source));
  }

  [[nodiscard]] Index<R> shape(detail::Location source = detail::here()) const {
    return detail::make_index<R>(detail::shape_of(this->first_field(), source));
  }

  /// The extent of an axis, counted from the end when negative.
  [[nodiscard]] Expr<std::int64_t> extent(std::int64_t axis, detail::Location source = detail::here()) const {
    return shape(source)[detail::resolve_axis(axis, R, source)];
  }

  [[nodiscard]] Expr<std::int64_t> size(detail::Location source = detail::here()) const {
    return detail::lift<std::int64_t>(detail::size_of(this->first_field(), source));
  }

  template <class... Is>
  T at(const Is&... /*index*/) const {
    static_assert(detail::never<Is...>, "keel: this array is still to be computed; write keel::run(xs).at(i)");
    return {};
  }

  template <class Later = void>
  std::vector<T> to_vector() const {
    static_assert(detail::never<Later>, "keel: this array is still to be computed; write keel::run(xs).to_vector()");
    return {};
  }

 private:
  friend detail::Access;

  ArrayExpr(detail::Access /*key*/, detail::Fields values) { this->bind(values); }
};

template <detail::ArrayLike A>
ArrayExpr(const A&) -> ArrayExpr<typename A::value_type, A::rank>;

/// An axis of an array, counted from the end when negative.
struct Axis {
  explicit constexpr Axis(std::integral auto k) : index(static_cast<std::int64_t>(k)) {}
  std::int64_t index;
};

/// Several different axes, as in `Axes{0, 2}`.
template <std::size_t N>
struct Axes {
  template <std::integral... Ks>
    requires(sizeof...(Ks) == N && N > 0)
  explicit constexpr Axes(Ks... ks) : indices{static_cast<std::int64_t>(ks)...} {}
  std::array<std::int64_t, N> indices;
};

template <std::integral... Ks>
Axes(Ks...) -> Axes<sizeof...(Ks)>;

namespace detail {

/// How many axes an `Axis` or `Axes` names. Any other type names none.
template <class W>
inline constexpr std::size_t axis_count = 0;
template <>
inline constexpr std::size_t axis_count<Axis> = 1;
template <std::size_t N>
inline constexpr std::size_t axis_count<Axes<N>> = N;

template <class W>
concept SomeAxes = axis_count<W> > 0;

inline std::vector<std::int64_t> indices_of(Axis axis) { return {axis.index}; }
template <std::size_t N>
std::vector<std::int64_t> indices_of(const Axes<N>& axes) {
  return {axes.indices.begin(), axes.indices.end()};
}

template <class T, std::size_t R>
ArrayExpr<T, R> make_array_expr(Fields values) {
  return Access::make<ArrayExpr<T, R>>(values);
}

/// The ArrayExpr with the elements of `A`, and rank `R`.
template <ArrayLike A, std::size_t R = rank_of<A>>
using Like = ArrayExpr<unwrap_t<A>, R>;

template <ArrayLike A, std::size_t R = rank_of<A>>
Like<A, R> make_like(Fields values) {
  return Access::make<Like<A, R>>(values);
}

/// A braced shape, `{n, m}`, whose length gives the rank.
template <std::size_t R>
using BracedShape = Integer[R];  // NOLINT(modernize-avoid-c-arrays): only a C array's length is deduced from braces

template <std::size_t R>
Index<R> to_shape(const BracedShape<R>& extents) {
  Index<R> shape;
  for (std::size_t k = 0; k < R; ++k) shape[k] = lift<std::int64_t>(extents[k].value);
  return shape;
}

}  // namespace detail
}  // namespace keel
