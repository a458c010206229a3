// Stencils: each element computed from its neighbours, with a rule for what lies beyond the edges.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "keel/map.hpp"

namespace keel {
namespace detail {

template <class F>
struct FunctionBoundary {
  F f;
};

template <class X>
void append_loose(std::vector<LooseField>& out, const X& x, Location source) {
  if constexpr (Primitive<unwrap_t<X>>) {
    out.push_back({convert<unwrap_t<X>>(x, source), Primitive<X>});
  } else if constexpr (!Compound<unwrap_t<X>>) {
    for (const Value& field : to_values<element_t<X>>(x, source)) out.push_back({field, false});
  } else {
    for_each_index<Parts<unwrap_t<X>>::count>([&](auto k) { append_loose(out, part_of<k>(x), source); });
  }
}

}  // namespace detail

/// What lies outside an array. Seen from two places outside [1 2 3 4]:
///
///   clamp    1 1 [1 2 3 4] 4 4
///   mirror   3 2 [1 2 3 4] 3 2
///   wrap     3 4 [1 2 3 4] 1 2
class Boundary {
 public:
  // NOLINTBEGIN(readability-identifier-naming): they read as enumerators
  static const Boundary clamp;
  static const Boundary mirror;
  static const Boundary wrap;
  // NOLINTEND(readability-identifier-naming)

  /// `x` everywhere outside. One that does not convert to the array's elements is a `UsageError`.
  template <detail::ScalarLike X>
  static Boundary constant(const X& x, detail::Location source = detail::here()) {
    std::vector<detail::LooseField> fields;
    detail::append_loose(fields, x, source);
    Boundary boundary(detail::Edge::Kind::constant);
    boundary.values_.constant = std::make_shared<const std::vector<detail::LooseField>>(std::move(fields));
    return boundary;
  }

  /// A rule for each axis. Outside on several axes whose rule is `constant`, the first one's value counts.
  template <std::same_as<Boundary>... Rules>
  static Boundary per_axis(const Rules&... rules) {
    Boundary boundary(detail::Edge::Kind::per_axis);
    boundary.values_.axes =
        std::make_shared<const std::vector<detail::LooseEdge>>(std::vector<detail::LooseEdge>{rules.values_...});
    return boundary;
  }

  /// `f(i, j, ...)` of the index outside.
  template <class F>
  static detail::FunctionBoundary<F> function(F f) {
    return {std::move(f)};
  }

 private:
  friend detail::Access;

  explicit constexpr Boundary(detail::Edge::Kind kind) noexcept : values_{kind, {}, {}} {}

  detail::LooseEdge values_;
};

inline constinit const Boundary Boundary::clamp{detail::Edge::Kind::clamp};
inline constinit const Boundary Boundary::mirror{detail::Edge::Kind::mirror};
inline constinit const Boundary Boundary::wrap{detail::Edge::Kind::wrap};

/// What a stencil's function gets for each input: the elements around one position.
template <class T, std::size_t R>
class Neighbourhood {
 public:
  /// The neighbour at constant offsets from the centre, one for each axis.
  template <class... Offsets>
  Expr<T> operator()(const Offsets&... offsets) const {
    static_assert(sizeof...(Offsets) == R, "keel: give one offset for each axis of the array");
    static_assert((detail::HostInteger<Offsets> && ...),
                  "keel: a stencil's offsets are host ints; for a computed position, read xs(i, j) near at.index()");
    return detail::make_expr<T>(trace_.read(input_, Shape<R>{static_cast<std::int64_t>(offsets)...}));
  }

  template <class Offset>
  Expr<T> operator[](const Offset& /*offset*/) const {
    static_assert(detail::never<Offset>, "keel: read a neighbour with parentheses, as in at(0, 1)");
    return {};
  }

  /// The neighbours within a distance on each axis, as an array: `window(2, 2)` is 5 by 5.
  template <class... Radii>
  ArrayExpr<T, R> window(const Radii&... radii) const {
    static_assert(sizeof...(Radii) == R && (detail::HostInteger<Radii> && ...),
                  "keel: give a host int for each axis of the array, as in at.window(1, 1)");
    return detail::make_array_expr<T, R>(trace_.window(input_, Shape<R>{static_cast<std::int64_t>(radii)...}));
  }

  /// The position of the centre.
  [[nodiscard]] Index<R> index() const { return detail::make_index<R>(trace_.index()); }

 private:
  friend detail::Access;

  Neighbourhood(detail::Access /*key*/, detail::StencilTrace trace, std::size_t input)
      : trace_(std::move(trace)), input_(input) {}

  detail::StencilTrace trace_;
  std::size_t input_;
};

namespace detail {

/// A boundary of an array like `A`, with the line that gave it.
template <class A>
class EdgeOf {
 public:
  // NOLINTBEGIN(google-explicit-constructor): an argument type
  EdgeOf(const Boundary& boundary, Location place = here())
      : edge(adapt(Access::values(boundary), field_types<unwrap_t<A>>, A::rank, place)), source(place) {}

  template <class F>
  EdgeOf(const FunctionBoundary<F>& boundary, Location place = here()) : source(place) {
    edge.kind = Edge::Kind::function;
    edge.function = [f = boundary.f, place](Fields index) mutable {
      return to_values<unwrap_t<A>>(call_with_index<A::rank>(f, index), place);
    };
  }
  // NOLINTEND(google-explicit-constructor)

  Edge edge;
  Location source;
};

/// `arguments` holds the arrays after the first, each followed by its boundary, and then the function.
template <class A, class Arguments, std::size_t... K>
auto stencil_arrays(const A& first, const EdgeOf<A>& edge, const Arguments& arguments, std::index_sequence<K...>) {
  const Location source = edge.source;
  [[maybe_unused]] const auto input = [&]<class B>(const B& array, const auto& boundary) {
    static_assert(common_rank<A, B> == A::rank);
    return StencilTrace::Input{fields_of(array), EdgeOf<B>(boundary, source).edge};
  };
  StencilTrace trace(
      {{fields_of(first), edge.edge}, input(std::get<2 * K>(arguments), std::get<2 * K + 1>(arguments))...}, source);
  std::tuple around{
      Access::construct<Neighbourhood<unwrap_t<A>, A::rank>>(trace, std::size_t{0}),
      Access::construct<Neighbourhood<element_t<std::tuple_element_t<2 * K, Arguments>>, A::rank>>(trace, K + 1)...};
  auto f = std::get<2 * sizeof...(K)>(arguments);
  static_assert(std::is_invocable_v<decltype(f)&, std::tuple_element_t<0, decltype(around)>&,
                                    std::tuple_element_t<K + 1, decltype(around)>&...>,
                "keel: a stencil's function takes one parameter for each array, as in [](auto at) { return at(1); }");
  using T = returned_t<decltype(std::apply(f, around))>;
  return make_array_expr<T, A::rank>(trace.run([&](Fields) { return to_values<T>(std::apply(f, around), source); }));
}

/// A shape whose rank is known: a `Shape`, an `Index`, a braced list, or a bare extent.
template <std::size_t R>
struct Extents {
  // NOLINTBEGIN(google-explicit-constructor): an argument type
  template <IndexLike S>
    requires(index_rank<S> == R)
  Extents(const S& shape, Location source = here()) : values(index_values(shape, source)) {}

  template <IntegerLike... Is>
    requires(sizeof...(Is) == R && R > 1)
  Extents(const Is&... extents) : values{Integer(extents, {}).value...} {}
  // NOLINTEND(google-explicit-constructor)

  Values values;
};

}  // namespace detail

/// `stencil(xs, boundary, f)` or `stencil(xs, bx, ys, by, ..., f)`: `f(at...)` at each index, with a `Neighbourhood`
/// for each input. Several inputs give their smallest extents, and each keeps its own edges.
template <detail::ArrayLike A, class... Rest>
auto stencil(const A& xs, const std::type_identity_t<detail::EdgeOf<A>>& boundary, const Rest&... rest) {
  static_assert(sizeof...(Rest) % 2 == 1, "keel: stencil takes each array with its Boundary, and then a function");
  static_assert(A::rank > 0, "keel: an array of rank 0 has no neighbours; use map");
  return detail::stencil_arrays(xs, boundary, std::tie(rest...), std::make_index_sequence<sizeof...(Rest) / 2>{});
}

/// `xs(i, j, ...)` at any index, with the boundary's rule beyond the edges. An empty array whose own elements would
/// have to stand there is an `IndexError`.
template <detail::ArrayLike A, detail::IntegerLike... Is>
auto sample(const A& xs, const std::type_identity_t<detail::EdgeOf<A>>& boundary, const Is&... index) {
  static_assert(sizeof...(Is) == A::rank, "keel: give one index for each axis of the array");
  return detail::make_expr<detail::unwrap_t<A>>(
      detail::sample(detail::fields_of(xs), boundary.edge,
                     detail::Values{detail::Integer(index, boundary.source).value...}, boundary.source));
}

/// `xs` with every axis extended by `before` and `after` elements, as a stencil sees it. A negative count is a
/// `ShapeError`, and so is an empty array whose own elements would have to fill the space.
template <detail::ArrayLike A>
auto pad(const A& xs, const detail::Extents<A::rank>& before, const detail::Extents<A::rank>& after,
         const std::type_identity_t<detail::EdgeOf<A>>& boundary) {
  return detail::make_like<A>(
      detail::pad(detail::fields_of(xs), before.values, after.values, boundary.edge, boundary.source));
}

}  // namespace keel
