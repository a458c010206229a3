// Products and quotients of floating Exprs that cannot overflow or underflow on the way.
#pragma once

#include <limits>

#include "keel/control.hpp"
#include "keel/math.hpp"

namespace keel::detail::trace {

/// `mantissa` times two to the `exponent`. Zeros, infinities and NaN stay in the mantissa.
template <class T>
struct ExtendedRange {
  using Real = Expr<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  using Exponent = Expr<Bits>;

  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;

  /// Two to that power, or the nearest normal number.
  static Real power_of_two(const Exponent& exponent) {
    return keel::bit_cast<T>((keel::clamp(exponent, 1 - bias, bias) + bias) << fraction_bits);
  }

  /// `x` times two to that power. It takes two steps, since the power may be beyond the range by itself.
  static Real scaled(const Real& x, const Exponent& exponent) {
    const Exponent half = exponent >> 1;
    return x * power_of_two(half) * power_of_two(exponent - half);
  }

  /// The binary exponent of `x`, kept to where two to its negative is a normal number.
  static Exponent exponent_of(const Real& x) {
    return keel::clamp((keel::bit_cast<Bits>(abs(x)) >> fraction_bits) - bias, 1 - bias, bias - 1);
  }

  /// The mantissa is below 4. That of a subnormal number is still far enough from 0 to be squared.
  static ExtendedRange of(const Real& x) {
    const Exponent exponent = exponent_of(x);
    return {x * power_of_two(-exponent), keel::select(x == 0, -8 * bias, exponent)};
  }

  friend ExtendedRange operator-(const ExtendedRange& x) { return {-x.mantissa, x.exponent}; }

  /// a * b + c * d, within 2 ulps however much cancels (Kahan's method; see Jeannerod, Louvet and Muller, 2013).
  static ExtendedRange sum_of_products(const ExtendedRange& a, const ExtendedRange& b, const ExtendedRange& c,
                                       const ExtendedRange& d) {
    const Exponent first = a.exponent + b.exponent, second = c.exponent + d.exponent, greater = max(first, second);
    const Real left = a.mantissa * power_of_two(first - greater), right = c.mantissa * power_of_two(second - greater);
    const Real product = right * d.mantissa;
    return {fma(left, b.mantissa, product) - fma(-right, d.mantissa, product), greater};
  }

  /// The quotient as a plain number.
  friend Real operator/(const ExtendedRange& x, const ExtendedRange& y) {
    return scaled(x.mantissa / y.mantissa, x.exponent - y.exponent);
  }

  Real mantissa;
  Exponent exponent;
};

}  // namespace keel::detail::trace
