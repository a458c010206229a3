// Discrete Fourier transforms of any length above 0, along an `Axis` or `Axes`, with NumPy's signs and scales.
#pragma once

#include <complex>
#include <type_traits>

#include "keel/complex.hpp"

namespace keel {
namespace detail {

template <Transform transform, class A, class W>
auto fourier_array(const A& xs, const W& axes, Fields length, Location source) {
  using Real = real_t<unwrap_t<A>>;
  static_assert(
      std::is_floating_point_v<Real>,
      "keel: a Fourier transform takes floats, doubles or complex numbers; convert with keel::cast<float>(xs)");
  static_assert(axis_count<W> <= A::rank, "keel: these are more axes than the array has");
  using From = std::conditional_t<transform == Transform::from_real, Real, std::complex<Real>>;
  using To = std::conditional_t<transform == Transform::to_real, Real, std::complex<Real>>;
  return make_array_expr<To, A::rank>(
      detail::fourier(transform, to_values<From>(as_scalar(xs), source), indices_of(axes), length, source));
}

}  // namespace detail

/// Element k is the sum of `xs(j) * exp(-2 pi i j k / n)`. An extent of 0 on any of the axes is a `ShapeError`.
template <detail::ArrayLike A, detail::SomeAxes W = Axis>
auto fft(const A& xs, const W& axes = Axis{-1}, detail::Location source = detail::here()) {
  return detail::fourier_array<detail::Transform::forward>(xs, axes, {}, source);
}

/// The inverse of `fft`, which has the opposite sign and divides by n.
template <detail::ArrayLike A, detail::SomeAxes W = Axis>
auto ifft(const A& xs, const W& axes = Axis{-1}, detail::Location source = detail::here()) {
  return detail::fourier_array<detail::Transform::inverse>(xs, axes, {}, source);
}

/// The `fft` of real numbers, with only the first n / 2 + 1 elements on the last axis that is named.
template <detail::ArrayLike A, detail::SomeAxes W = Axis>
auto rfft(const A& xs, const W& axes = Axis{-1}, detail::Location source = detail::here()) {
  static_assert(!detail::is_complex<detail::unwrap_t<A>>, "keel: rfft takes real numbers; use fft");
  return detail::fourier_array<detail::Transform::from_real>(xs, axes, {}, source);
}

/// The inverse of `rfft`, with `n` elements on the last axis that is named. Any extent there but n / 2 + 1 is a
/// `ShapeError`.
template <detail::ArrayLike A, detail::SomeAxes W = Axis>
auto irfft(const A& xs, const detail::Integer& n, const W& axes = Axis{-1}) {
  return detail::fourier_array<detail::Transform::to_real>(xs, axes, {&n.value, 1}, n.source);
}

}  // namespace keel
