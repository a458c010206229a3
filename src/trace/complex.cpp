// Complex arithmetic, written with that of the parts.
#include "keel/control.hpp"
#include "keel/math.hpp"
#include "trace/library.hpp"

namespace keel::detail {
namespace {

using trace::untyped;

template <class T>
struct Complex {
  using Real = Expr<T>;

  static Complex of(Fields parts) {
    return {lift<T>(parts[0]), parts.size() > 1 ? lift<T>(parts[1]) : Real(0), parts.size() == 1};
  }

  friend Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.is_real ? b.im : b.is_real ? a.im : a.im + b.im};
  }

  friend Complex operator-(const Complex& a) { return {-a.re, -a.im, a.is_real}; }

  friend Complex operator*(const Complex& a, const Complex& b) {
    if (a.is_real) return {a.re * b.re, a.re * b.im};
    if (b.is_real) return {a.re * b.re, a.im * b.re};
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  /// After Smith (1962): it divides through by the larger part of `b`, so no square can overflow.
  friend Complex operator/(const Complex& a, const Complex& b) {
    if (b.is_real) return {a.re / b.re, a.im / b.re};
    const trace::Bool flat = abs(b.re) >= abs(b.im);
    const auto turned = [&](const Complex& z) {
      return Complex{keel::select(flat, z.re, z.im), keel::select(flat, z.im, -z.re)};
    };
    const Complex top = turned(a);
    const Complex bottom = turned(b);
    const Real slope = keel::select(bottom.im == 0, 0, bottom.im / bottom.re);
    const Real size = bottom.re + bottom.im * slope;
    return {(top.re + top.im * slope) / size, (top.im - top.re * slope) / size};
  }

  /// `size * x`, which stays 0 on the real axis however large `size` is.
  static Real scaled(const Real& size, const Real& x) { return keel::select(x == 0, x, size * x); }

  [[nodiscard]] Complex exponential() const { return {exp(re) * cos(im), scaled(exp(re), sin(im))}; }
  [[nodiscard]] Complex logarithm() const { return {log(hypot(re, im)), atan2(im, re)}; }
  [[nodiscard]] Complex sine() const { return {scaled(cosh(im), sin(re)), cos(re) * sinh(im)}; }
  [[nodiscard]] Complex cosine() const { return {cos(re) * cosh(im), -scaled(sinh(im), sin(re))}; }
  [[nodiscard]] Complex swapped() const { return {im, re}; }

  /// After Kahan (1987). Beyond 20 the result no longer changes, and its terms would overflow.
  [[nodiscard]] Complex hyperbolic_tangent() const {
    const Real t = tan(im);
    const Real s = sinh(clamp(re, -20, 20));
    const Real divisor = 1 + (1 + t * t) * s * s;
    return {(1 + t * t) * sqrt(1 + s * s) * s / divisor, t / divisor};
  }

  /// The larger part comes from a sum that cannot cancel, and the other from their product.
  [[nodiscard]] Complex root() const {
    const Real larger = sqrt(abs(re) / 2 + hypot(re, im) / 2);
    const Real smaller = keel::select(larger == 0, 0, abs(im) / (2 * larger));
    return {keel::select(re >= 0, larger, smaller), copysign(keel::select(re >= 0, smaller, larger), im)};
  }

  [[nodiscard]] Complex power(const Complex& exponent) const {
    const Complex general = (logarithm() * exponent).exponential();
    const trace::Bool is_one = (exponent.re == 0) & (exponent.im == 0);
    const trace::Bool is_zero = (re == 0) & (im == 0) & (exponent.re > 0);
    return {keel::select(is_one | is_zero, keel::cast<T>(is_one), general.re),
            keel::select(is_one | is_zero, 0, general.im)};
  }

  [[nodiscard]] Complex apply(Op op, const Complex& other) const {
    switch (op) {
      case Op::add: return *this + other;
      case Op::subtract: return *this + -other;
      case Op::multiply: return *this * other;
      case Op::divide: return *this / other;
      case Op::negate: return -*this;
      case Op::abs: return {hypot(re, im), 0, true};
      case Op::sqrt: return root();
      case Op::exp: return exponential();
      case Op::log: return logarithm();
      case Op::pow: return power(other);
      case Op::sin: return sine();
      case Op::cos: return cosine();
      case Op::tan: return swapped().hyperbolic_tangent().swapped();
      case Op::tanh: return hyperbolic_tangent();
      case Op::sinh: return swapped().sine().swapped();
      case Op::cosh: return Complex{im, -re}.cosine();
      default: fail_internally("an operation that complex numbers do not have");
    }
  }

  Real re, im;
  bool is_real = false;
};

template <class T>
Values apply_to_parts(Op op, Fields first, Fields last) {
  const Complex<T> z = Complex<T>::of(first).apply(op, Complex<T>::of(last));
  return z.is_real ? Values{untyped(z.re)} : Values{untyped(z.re), untyped(z.im)};
}

}  // namespace

Values apply_complex(Op op, std::initializer_list<Values> operands, Location source) {
  const Values& first = *operands.begin();
  const Values& last = *std::prev(operands.end());
  const bool is_single = trace::type_of(first[0], source) == Type::f32;
  const auto compute = [&](Fields parts) {
    return (is_single ? apply_to_parts<float> : apply_to_parts<double>)(op, parts.first(first.size()),
                                                                        parts.last(last.size()));
  };
  return trace::map_mixed(joined(first, last), compute, source);
}

}  // namespace keel::detail
