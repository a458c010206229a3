// Scalar operations lifted to any mix of Exprs, arrays and host numbers.
//
// The untyped operations take arrays as readily as scalars, so an array passes through scalar code as an Expr of
// its element type, and the result is given the rank back. No lambda is instantiated.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include "keel/detail/common_type.hpp"
#include "keel/detail/convert.hpp"
#include "keel/detail/operations.hpp"

namespace keel::detail {

template <class... Xs>
inline constexpr std::size_t common_rank = [] {
  constexpr std::size_t rank = (rank_of<Xs> | ... | 0);
  static_assert(((!ArrayLike<Xs> || rank_of<Xs> == rank) && ...),
                "keel: arrays of different ranks do not broadcast by themselves; use replicate or broadcast_to");
  return rank;
}();

template <class X>
decltype(auto) as_scalar(const X& x) {
  if constexpr (ArrayLike<X>) {
    return make_expr<unwrap_t<X>>(fields_of(x));
  } else {
    return x;
  }
}

/// An array of `T` if any of the operands `Xs` was an array, and otherwise an Expr.
template <class T, class... Xs>
using Lifted = std::conditional_t<(ArrayLike<Xs> || ...), ArrayExpr<T, common_rank<Xs...>>, Expr<T>>;

template <class T, class... Xs>
Lifted<T, Xs...> lift(const Value& value) {
  return Access::make<Lifted<T, Xs...>>(Fields(&value, 1));
}

template <class T, class X>
auto operand(const X& x, Location source) {
  return detail::convert<T>(detail::as_scalar(x), source);
}

template <Op op, class T>
constexpr bool check_domain() {
  // The IR has these two for integers only. Tracing writes them out for floating numbers.
  constexpr Domain domain = op == Op::floor_div || op == Op::floor_mod ? Domain::number : domain_of(op);
  if constexpr (Enumeration<T>) {
    static_assert(never<T>, "keel: an enumeration only compares; convert it with keel::cast<int>(x)");
    return false;
  } else if constexpr (Choice<T>) {
    static_assert(never<T>, "keel: an optional or variant is no number; take out its value with keel::match");
    return false;
  } else if constexpr (!Primitive<T>) {
    static_assert(never<T>,
                  "keel: this operation works on numbers; unpack the compound element first, with auto [a, b] = x");
    return false;
  } else if constexpr (!accepts(domain, type_of<T>)) {
    static_assert(domain != Domain::boolean, "keel: a condition must be a bool; compare the number with 0");
    static_assert(domain == Domain::boolean || !std::same_as<T, bool>,
                  "keel: bool has no arithmetic; convert it with keel::cast<int>(x)");
    static_assert(domain != Domain::floating || !HostInteger<T>,
                  "keel: this function needs a floating operand; convert with keel::cast<float>(x)");
    static_assert(domain == Domain::boolean || !Floating<T>,
                  "keel: this operation needs integers; convert with keel::cast<int>(x), or use fmod");
    return false;
  } else {
    return true;
  }
}

template <Op op, class T>
using OpResult = std::conditional_t<yields_bool(op), bool, std::conditional_t<yields_count(op), int, T>>;

/// A real operand stays real, which spares the work on its zero and keeps infinities right.
template <Op op, class T, class... Xs>
auto complex_elementwise(Location source, const Xs&... xs) {
  static_assert(accepts_complex(op), "keel: complex numbers do not have this operation; use real, imag or abs");
  const Values result = apply_complex(
      op, {to_values<std::conditional_t<is_complex<unwrap_t<Xs>>, T, real_t<T>>>(as_scalar(xs), source)...}, source);
  return Access::make<Lifted<std::conditional_t<op == Op::abs, real_t<T>, T>, Xs...>>(result);
}

template <Op op, class... Xs>
auto elementwise(Location source, const Xs&... xs) {
  using T = common_t<Xs...>;
  if constexpr (is_complex<T>) {
    return complex_elementwise<op, T>(source, xs...);
  } else if constexpr (Enumeration<T> && domain_of(op) == Domain::any) {
    return lift<OpResult<op, T>, Xs...>(detail::apply(op, {to_values<T>(as_scalar(xs), source)[0]...}, source));
  } else if constexpr (check_domain<op, T>()) {
    return lift<OpResult<op, T>, Xs...>(detail::apply(op, {operand<T>(xs, source)...}, source));
  } else {
    return Lifted<T, Xs...>{};
  }
}

/// A shift or rotation: the result has the left type, and the count keeps its own.
template <Op op, class X, class Count>
auto shift(Location source, const X& x, const Count& count) {
  using T = unwrap_t<X>;
  if constexpr (check_domain<op, T>() && check_domain<op, unwrap_t<Count>>()) {
    return lift<T, X, Count>(
        detail::apply(op, {operand<T>(x, source), operand<unwrap_t<Count>>(count, source)}, source));
  } else {
    return Lifted<T, X, Count>{};
  }
}

/// An integer exponent keeps its own type, as a shift's count does.
template <Op op, class X, class N>
auto power(Location source, const X& x, const N& n) {
  using T = unwrap_t<X>;
  using Exponent = unwrap_t<N>;
  if constexpr (!HostInteger<Exponent> || !Number<T> || std::same_as<T, bool>) {
    return elementwise<op>(source, x, n);
  } else if constexpr (is_complex<T>) {
    const Value exponent = cast(type_of<real_t<T>>, operand<Exponent>(n, source), source);
    return elementwise<op>(source, x, lift<real_t<T>, N>(exponent));
  } else {
    using Base = std::conditional_t<HostInteger<X>, Exponent, T>;
    return lift<Base, X, N>(whole_power(operand<Base>(x, source), operand<Exponent>(n, source), source));
  }
}

template <class X>
auto condition(const X& x, Location source) {
  if constexpr (check_domain<Op::logical_not, unwrap_t<X>>()) {
    return operand<bool>(x, source);
  } else {
    return Value{};
  }
}

Value all_equal(Fields a, Fields b, Location source);

template <class A, class B>
auto equal(Location source, const A& a, const B& b) {
  using T = common_t<A, B>;
  return lift<bool, A, B>(all_equal(to_values<T>(as_scalar(a), source), to_values<T>(as_scalar(b), source), source));
}

}  // namespace keel::detail
