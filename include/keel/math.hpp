// The scalar functions. Each also applies element by element to arrays of one shape, with scalars mixed in.
//
// Those named in <cmath> and <bit> mean what they mean there. They take part in overloading only when an operand is
// Keel's, so host code that says `using namespace keel` keeps the standard ones.
#pragma once

#include <cstddef>

#include "keel/array_expr.hpp"

namespace keel {
namespace detail {

template <class... Xs>
concept TracedOperands = (Operand<Xs> && ...) && ((is_expr<Xs> || ArrayLike<Xs>) || ...);

}  // namespace detail

#define KEEL_DETAIL_UNARY(name)                                     \
  template <detail::TracedOperands X>                               \
  auto name(const X& x, detail::Location source = detail::here()) { \
    return detail::elementwise<detail::Op::name>(source, x);        \
  }

#define KEEL_DETAIL_BINARY(name, how)                                           \
  template <class X, class Y>                                                   \
    requires detail::TracedOperands<X, Y>                                       \
  auto name(const X& x, const Y& y, detail::Location source = detail::here()) { \
    return detail::how<detail::Op::name>(source, x, y);                         \
  }

// clang-format off
KEEL_DETAIL_UNARY(abs)    KEEL_DETAIL_UNARY(sqrt)   KEEL_DETAIL_UNARY(cbrt)     KEEL_DETAIL_UNARY(exp)
KEEL_DETAIL_UNARY(exp2)   KEEL_DETAIL_UNARY(expm1)  KEEL_DETAIL_UNARY(log)      KEEL_DETAIL_UNARY(log2)
KEEL_DETAIL_UNARY(log10)  KEEL_DETAIL_UNARY(log1p)  KEEL_DETAIL_UNARY(sin)      KEEL_DETAIL_UNARY(cos)
KEEL_DETAIL_UNARY(tan)    KEEL_DETAIL_UNARY(asin)   KEEL_DETAIL_UNARY(acos)     KEEL_DETAIL_UNARY(atan)
KEEL_DETAIL_UNARY(sinh)   KEEL_DETAIL_UNARY(cosh)   KEEL_DETAIL_UNARY(tanh)     KEEL_DETAIL_UNARY(asinh)
KEEL_DETAIL_UNARY(acosh)  KEEL_DETAIL_UNARY(atanh)  KEEL_DETAIL_UNARY(erf)      KEEL_DETAIL_UNARY(erfc)
KEEL_DETAIL_UNARY(lgamma) KEEL_DETAIL_UNARY(tgamma) KEEL_DETAIL_UNARY(floor)    KEEL_DETAIL_UNARY(ceil)
KEEL_DETAIL_UNARY(trunc)  KEEL_DETAIL_UNARY(round)  KEEL_DETAIL_UNARY(rint)     KEEL_DETAIL_UNARY(signbit)
KEEL_DETAIL_UNARY(isnan)  KEEL_DETAIL_UNARY(isinf)  KEEL_DETAIL_UNARY(isfinite) KEEL_DETAIL_UNARY(popcount)
KEEL_DETAIL_UNARY(countl_zero) KEEL_DETAIL_UNARY(countr_zero)

KEEL_DETAIL_BINARY(hypot, elementwise) KEEL_DETAIL_BINARY(atan2, elementwise)
KEEL_DETAIL_BINARY(fmod, elementwise) KEEL_DETAIL_BINARY(copysign, elementwise) KEEL_DETAIL_BINARY(fmin, elementwise)
KEEL_DETAIL_BINARY(fmax, elementwise) KEEL_DETAIL_BINARY(rotl, shift)           KEEL_DETAIL_BINARY(rotr, shift)

/// With an integer exponent, it multiplies out a power of an integer, and of a floating number if the exponent is a host
/// number from 0 to 16. A negative power of an integer is an `ArithmeticError`.
KEEL_DETAIL_BINARY(pow, power)

/// 1 / sqrt(x).
KEEL_DETAIL_UNARY(rsqrt)

/// The lesser and the greater. NaN wins, and -0 is below +0.
KEEL_DETAIL_BINARY(min, elementwise)
KEEL_DETAIL_BINARY(max, elementwise)

/// Division that rounds down, and its remainder, which has the sign of the divisor. Of integers, division by zero is an
/// `ArithmeticError`. Of floating numbers they are NumPy's `floor_divide` and `remainder`.
KEEL_DETAIL_BINARY(floor_div, elementwise)
KEEL_DETAIL_BINARY(floor_mod, elementwise)

/// The upper half of the full product of two integers.
KEEL_DETAIL_BINARY(mul_high, elementwise)
// clang-format on

#undef KEEL_DETAIL_UNARY
#undef KEEL_DETAIL_BINARY

    /// x * y + z, rounded once.
    template <class X, class Y, class Z>
  requires detail::TracedOperands<X, Y, Z>
auto fma(const X& x, const Y& y, const Z& z, detail::Location source = detail::here()) {
  return detail::elementwise<detail::Op::fma>(source, x, y, z);
}

/// `min(max(x, low), high)`.
template <class X, class Low, class High>
  requires detail::TracedOperands<X, Low, High>
auto clamp(const X& x, const Low& low, const High& high, detail::Location source = detail::here()) {
  const detail::Lifted<detail::common_t<X, Low, High>, X> widened = x;
  return detail::elementwise<detail::Op::min>(source, detail::elementwise<detail::Op::max>(source, widened, low), high);
}

// Operands of one type would also suit std::min, std::max and std::clamp. These overloads are the better match.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are template heads and types
#define KEEL_DETAIL_SAME_TYPE(...)                                                                                  \
  KEEL_DETAIL_HEAD auto min(const __VA_ARGS__& x, const __VA_ARGS__& y, detail::Location source = detail::here()) { \
    return detail::elementwise<detail::Op::min>(source, x, y);                                                      \
  }                                                                                                                 \
  KEEL_DETAIL_HEAD auto max(const __VA_ARGS__& x, const __VA_ARGS__& y, detail::Location source = detail::here()) { \
    return detail::elementwise<detail::Op::max>(source, x, y);                                                      \
  }                                                                                                                 \
  KEEL_DETAIL_HEAD auto clamp(const __VA_ARGS__& x, const __VA_ARGS__& low, const __VA_ARGS__& high,                \
                              detail::Location source = detail::here()) {                                           \
    return keel::min(keel::max(x, low, source), high, source);                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define KEEL_DETAIL_HEAD template <class T>
KEEL_DETAIL_SAME_TYPE(Expr<T>)
#undef KEEL_DETAIL_HEAD
#define KEEL_DETAIL_HEAD template <class T, std::size_t R>
KEEL_DETAIL_SAME_TYPE(ArrayExpr<T, R>)
KEEL_DETAIL_SAME_TYPE(Array<T, R>)
#undef KEEL_DETAIL_HEAD
#undef KEEL_DETAIL_SAME_TYPE

/// `min` and `max` as operators for a fold, scan or permute.
struct minimum {  // NOLINT(readability-identifier-naming): stands beside std::plus
  auto operator()(const auto& x, const auto& y) const { return detail::elementwise<detail::Op::min>({}, x, y); }
};

struct maximum {  // NOLINT(readability-identifier-naming)
  auto operator()(const auto& x, const auto& y) const { return detail::elementwise<detail::Op::max>({}, x, y); }
};

/// `x` as a `T`. Integers wrap. A floating number truncates and saturates, and NaN gives 0. An enumeration converts as
/// its underlying integer does.
template <detail::Ordered T, detail::Operand X>
auto cast(const X& x, detail::Location source = detail::here()) {
  using From = detail::unwrap_t<X>;
  static_assert(!detail::Choice<From>,
                "keel: an optional or variant is no number; take out its value with keel::match");
  static_assert(detail::Ordered<From>, "keel: cast converts numbers; unpack the compound element first");
  return detail::lift<T, X>(
      detail::cast(detail::field_types<T>[0], detail::to_values<From>(detail::as_scalar(x), source)[0], source));
}

/// The bits of `x` as a `T` of the same size.
template <detail::Primitive T, detail::TracedOperands X>
auto bit_cast(const X& x, detail::Location source = detail::here()) {
  using From = detail::unwrap_t<X>;
  static_assert(detail::Primitive<From> && sizeof(From) == sizeof(T) && !std::same_as<T, bool>,
                "keel: bit_cast needs two number types of one size; use keel::cast<T> to convert a value");
  return detail::lift<T, X>(detail::bit_cast(detail::type_of<T>, detail::operand<From>(x, source), source));
}

}  // namespace keel
