// Complex numbers. `std::complex<float>` and `std::complex<double>` are elements, which mix with real numbers.
//
// They have `+ - * /`, `==`, `!=`, `abs`, `sqrt`, `exp`, `log`, `pow`, `sin`, `cos`, `tan`, their hyperbolic twins, and
// what is below. Each part of a result is as accurate as `std::complex` has it, over the whole range and at infinities.
// Only `*` and whole powers use the plain formula, as NumPy does, so an infinite factor may give them NaN parts.
#pragma once

#include <complex>

#include "keel/map.hpp"
#include "keel/math.hpp"

namespace keel {

/// The parts of `z`. A real number is its own real part.
template <detail::TracedOperands Z>
auto real(const Z& z) {
  static_assert(detail::Number<detail::unwrap_t<Z>>, "keel: real and imag take a complex or a real number");
  return detail::lift<detail::real_t<detail::unwrap_t<Z>>, Z>(detail::Access::values(z)[0]);
}

template <detail::TracedOperands Z>
auto imag(const Z& z, detail::Location source = detail::here()) {
  if constexpr (detail::is_complex<detail::unwrap_t<Z>>) {
    return detail::lift<detail::real_t<detail::unwrap_t<Z>>, Z>(detail::Access::values(z)[1]);
  } else if constexpr (detail::ArrayLike<Z>) {
    return keel::fill(keel::real(z).shape(source), detail::unwrap_t<Z>{}, source);
  } else {
    return decltype(keel::real(z))(0);
  }
}

/// `z` with its imaginary part negated.
template <detail::TracedOperands Z>
auto conj(const Z& z, detail::Location source = detail::here()) {
  if constexpr (detail::is_complex<detail::unwrap_t<Z>>) {
    const auto& [re, im] = detail::Access::values(z);
    return detail::Access::make<detail::Lifted<detail::unwrap_t<Z>, Z>>(
        detail::Values{re, detail::apply(detail::Op::negate, {im}, source)});
  } else {
    return keel::real(z);
  }
}

/// The angle of `z`, from -pi to pi.
template <detail::TracedOperands Z>
auto arg(const Z& z, detail::Location source = detail::here()) {
  return keel::atan2(keel::imag(z, source), keel::real(z), source);
}

/// The square of `abs(z)`.
template <detail::TracedOperands Z>
auto norm(const Z& z) {
  return keel::real(z) * keel::real(z) + keel::imag(z) * keel::imag(z);
}

/// The complex number of that size and angle.
template <class Size, class Angle>
  requires detail::TracedOperands<Size, Angle>
auto polar(const Size& size, const Angle& angle, detail::Location source = detail::here()) {
  using T = detail::common_t<Size, Angle>;
  static_assert(std::is_floating_point_v<T>,
                "keel: polar takes a float or a double; convert with keel::cast<float>(x)");
  const detail::Value radius = detail::operand<T>(size, source);
  const auto part = [&](detail::Op op) {
    const detail::Value unit = detail::apply(op, {detail::operand<T>(angle, source)}, source);
    return detail::apply(detail::Op::multiply, {radius, unit}, source);
  };
  return detail::Access::make<detail::Lifted<std::complex<T>, Size, Angle>>(
      detail::Values{part(detail::Op::cos), part(detail::Op::sin)});
}

// Operands of one type would also suit std::polar. This overload is the better match.
template <class T>
auto polar(const Expr<T>& size, const Expr<T>& angle, detail::Location source = detail::here()) {
  return keel::polar<Expr<T>, Expr<T>>(size, angle, source);
}

/// A complex or real number as a complex one of type `T`.
template <class T, detail::Operand X>
  requires detail::is_complex<T>
auto cast(const X& x, detail::Location source = detail::here()) {
  static_assert(detail::Number<detail::unwrap_t<X>>, "keel: cast converts numbers; unpack the compound element first");
  const detail::Lifted<detail::unwrap_t<X>, X> z = x;
  const auto re = keel::cast<detail::real_t<T>>(keel::real(z), source);
  const auto im = keel::cast<detail::real_t<T>>(keel::imag(z, source), source);
  return detail::Access::make<detail::Lifted<T, X>>(
      detail::Values{detail::Access::values(re)[0], detail::Access::values(im)[0]});
}

}  // namespace keel
