// Complex arithmetic, written with that of the parts, and with no branches. Results at infinities, NaN and signed zeros
// are those of annex G of the C standard.
#include <cmath>
#include <numbers>
#include <tuple>

#include "keel/control.hpp"
#include "keel/math.hpp"
#include "trace/extended_range.hpp"
#include "trace/library.hpp"

namespace keel::detail {
namespace {

using trace::untyped;

/// `a * b`, but zero if either is, however large the other.
template <class T>
Expr<T> product_or_zero(const Expr<T>& a, const Expr<T>& b) {
  return keel::select((a == 0) | (b == 0), copysign(T{0}, a) * copysign(T{1}, b), a * b);
}

/// The rounded sum, and what rounding lost (Knuth's two-sum).
template <class T>
std::pair<Expr<T>, Expr<T>> two_sum(const Expr<T>& a, const Expr<T>& b) {
  const Expr<T> sum = a + b, added = sum - a;
  return {sum, (a - (sum - added)) + (b - added)};
}

/// Splits e^x into e^rest and up to two large factors. A sine or cosine that is multiplied by those first gives a
/// finite result wherever there is one, though e^x itself would overflow.
template <class T>
struct Growth {
  static constexpr int step = static_cast<int>((std::numeric_limits<T>::max_exponent - 1) * std::numbers::ln2);

  explicit Growth(const Expr<T>& x)
      : is_split(x > step),
        is_split_twice(x > 2 * step),
        rest(x - keel::select(is_split_twice, T{2 * step}, keel::select(is_split, T{step}, 0))) {}

  [[nodiscard]] Expr<T> times_factors(const Expr<T>& x) const {
    const T factor = std::exp(T{step});
    return x * keel::select(is_split, factor, 1) * keel::select(is_split_twice, factor, 1);
  }

  trace::Bool is_split, is_split_twice;
  Expr<T> rest;
};

template <class T>
struct Complex {
  using Real = Expr<T>;
  using Limits = std::numeric_limits<T>;
  using Wide = trace::ExtendedRange<T>;
  using Exponent = typename Wide::Exponent;

  /// An exponent that only the device knows is multiplied out if it is a whole number of up to this many bits.
  static constexpr int max_exponent_bits = 7;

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

  static Complex choose(const trace::Bool& condition, const Complex& a, const Complex& b) {
    return {keel::select(condition, a.re, b.re), keel::select(condition, a.im, b.im)};
  }

  [[nodiscard]] trace::Bool is_infinite() const { return isinf(re) | isinf(im); }
  [[nodiscard]] trace::Bool is_zero() const { return (re == 0) & (im == 0); }
  [[nodiscard]] Real larger_part() const { return max(abs(re), abs(im)); }
  [[nodiscard]] Complex swapped() const { return {im, re}; }

  /// Itself if it is finite. Of an infinity, the direction, with parts of 0 or 1.
  [[nodiscard]] Complex direction() const {
    const auto unit = [](const Real& x) { return copysign(keel::cast<T>(isinf(x)), x); };
    return choose(is_infinite(), {unit(re), unit(im)}, *this);
  }

  /// The textbook's formula, in an arithmetic in which no product overflows and no sum loses digits.
  friend Complex operator/(const Complex& top, const Complex& bottom) {
    if (bottom.is_real) return {top.re / bottom.re, top.im / bottom.re};
    const Complex over = top.direction(), under = bottom.direction();
    const Wide a = Wide::of(over.re), b = Wide::of(over.im), c = Wide::of(under.re), d = Wide::of(under.im);
    const Wide norm = Wide::sum_of_products(c, c, d, d);
    const Real limit =
        keel::select(top.is_infinite(), Limits::infinity(), 1) * keel::select(bottom.is_infinite(), T{0}, 1);
    const auto part = [&](Wide numerator) {
      numerator.mantissa *= limit;
      return numerator / norm;
    };
    const Real pole = copysign(Limits::infinity(), bottom.re);
    return choose(bottom.is_zero(), {top.re * pole, top.im * pole},
                  {part(Wide::sum_of_products(a, c, b, d)), part(Wide::sum_of_products(b, c, -a, d))});
  }

  /// cos(im) + i sin(im). Beside an infinite real part, an angle that is not finite counts as one with a cosine of 1.
  [[nodiscard]] Complex phase(const Growth<T>& growth) const {
    return {growth.times_factors(keel::select(isinf(re) & !isfinite(im), 1, cos(im))), growth.times_factors(sin(im))};
  }

  [[nodiscard]] Complex exponential() const {
    const Growth<T> growth(re);
    const Complex turn = phase(growth);
    const Real size = exp(growth.rest);
    const trace::Bool vanishes = re == -Limits::infinity();
    return {size * turn.re, keel::select(vanishes | (im == 0), product_or_zero(size, turn.im), size * turn.im)};
  }

  /// cosh z if `is_cosine`, and else sinh z.
  [[nodiscard]] Complex hyperbolic(bool is_cosine) const {
    const Growth<T> growth(abs(re));
    const Complex turn = phase(growth);
    const Real own_cosh = cosh(growth.rest), own_sinh = sinh(growth.rest), half = (own_cosh + own_sinh) / 2;
    const Real even = keel::select(growth.is_split, half, own_cosh);
    const Real odd = copysign(keel::select(growth.is_split, half, own_sinh), re);
    return {product_or_zero(is_cosine ? even : odd, turn.re), product_or_zero(is_cosine ? odd : even, turn.im)};
  }

  /// After Kahan (1987). Beyond 20 its terms would overflow, and all that still changes is that the imaginary part
  /// decays.
  [[nodiscard]] Complex hyperbolic_tangent() const {
    const Real t = keel::select(isinf(re) & !isfinite(im), 0, tan(im));
    const Real near = clamp(re, -20, 20), s = sinh(near);
    const Real divisor = 1 + (1 + t * t) * s * s;
    return {keel::select(re == 0, re, (1 + t * t) * sqrt(1 + s * s) * s / divisor),
            keel::select(im == 0, im, t / divisor * exp(-2 * abs(re - near)))};
  }

  /// An even power of two that brings both parts so far within the range that their `hypot` is normal and finite, and
  /// `f` of it.
  template <class F>
  [[nodiscard]] std::pair<Real, Real> scale_into_range(const F& f) const {
    const T down = 0.25, up = std::ldexp(T{1}, 2 * Limits::digits);
    const trace::Bool is_huge = larger_part() > Limits::max() * down, is_tiny = larger_part() < 4 * Limits::min();
    const auto by_size = [&](const auto& g) {
      return keel::select(is_huge, g(down), keel::select(is_tiny, g(up), g(T{1})));
    };
    return {by_size(std::identity{}), by_size(f)};
  }

  /// re^2 + im^2 - 1, with the rounding errors of all terms added back.
  [[nodiscard]] Real norm_minus_one() const {
    const Real x = larger_part(), y = min(abs(re), abs(im)), xx = x * x, yy = y * y;
    const auto [head, head_error] = two_sum<T>(xx, -1);
    const auto [tail, tail_error] = two_sum<T>(fma(x, x, -xx), fma(y, y, -yy));
    return head + yy + head_error + tail + tail_error;
  }

  [[nodiscard]] Complex logarithm() const {
    const auto [scale, its_log] = scale_into_range([](T x) { return std::log(x); });
    const Real size = hypot(re * scale, im * scale);
    const trace::Bool is_near_one = (size > 0.5) & (size < 2);
    return {keel::select(is_near_one, log1p(norm_minus_one()) / 2, log(size) - its_log), atan2(im, re)};
  }

  /// The larger part comes from a sum that cannot cancel, and the other from their product.
  [[nodiscard]] Complex root() const {
    const auto [scale, inverse_root] = scale_into_range([](T x) { return 1 / std::sqrt(x); });
    const Real twice_square = abs(re) * scale + hypot(re * scale, im * scale);
    const Real larger = keel::select(isinf(im), abs(im), sqrt(twice_square / 2) * inverse_root);
    const Real smaller = keel::select(isinf(im), larger, keel::select(larger == 0, 0, abs(im) / (2 * larger)));
    return {keel::select(re >= 0, larger, smaller), copysign(keel::select(re >= 0, smaller, larger), im)};
  }

  [[nodiscard]] Complex squared() const { return {(re - im) * (re + im), re * im * 2}; }

  /// Divides by the power of two that brings the larger part to between 1 and 2, and adds that power to `scale`. The
  /// scale saturates far beyond the range, so that doubling it never wraps.
  [[nodiscard]] std::pair<Complex, Exponent> normalised(const Exponent& scale) const {
    const Exponent exponent = Wide::exponent_of(larger_part());
    const Real down = Wide::power_of_two(-exponent);
    return {{re * down, im * down}, keel::clamp(scale + exponent, -(1 << 20), 1 << 20)};
  }

  /// Of a number whose norm is within the range, or of an infinity. It rounds, and signs its zeros, as `/` does.
  [[nodiscard]] Complex reciprocal() const {
    const Real square = im * im, norm = fma(re, re, square) - fma(-im, im, square);
    return choose(is_infinite(), {copysign(T{0}, re), copysign(T{0}, -im)},
                  {(re + 0 * im) / norm, (0 * re - im) / norm});
  }

  /// By repeated squaring, which keeps a small part that the polar form would lose. The exponent is a whole number
  /// below 2^bits. If it is a constant, only the products that it needs remain.
  ///
  /// A power of two is taken out first and put back last, so nothing between overflows or underflows. That is exact.
  /// A part that is over 2^max_gap times smaller than the other is raised to that ratio, and the result's smaller part
  /// is lowered by as much: at such a ratio, the one is proportional to the other within rounding.
  [[nodiscard]] Complex whole_power(const Real& exponent, int bits) const {
    constexpr int max_gap = 64;
    const Expr<std::int32_t> n = keel::cast<std::int32_t>(abs(exponent));
    const trace::Bool is_odd = (n & 1) == 1, is_negative = exponent < 0;

    const Exponent of_re = Wide::exponent_of(re), of_im = Wide::exponent_of(im);
    const Exponent base_scale = max(of_re, of_im);
    const Exponent re_scale = min(base_scale, of_re + max_gap), im_scale = min(base_scale, of_im + max_gap);
    const Complex base{re * Wide::power_of_two(-re_scale), im * Wide::power_of_two(-im_scale)};
    const auto [inverse, inverse_scale] = base.reciprocal().normalised(-base_scale);

    Complex factor = choose(is_negative, inverse, base), result{1, 0};
    Exponent factor_scale = keel::select(is_negative, inverse_scale, base_scale), scale = 0;
    for (int bit = 0; bit < bits; ++bit, factor = factor.squared(), factor_scale = factor_scale + factor_scale) {
      // Often enough to keep the product of all factors below 2^83, which `Wide::scaled` can still bring to zero.
      if (bit == 4 || bit >= 7) std::tie(factor, factor_scale) = factor.normalised(factor_scale);
      const trace::Bool is_used = (n >> bit & 1) == 1, is_first = (n & ((1 << bit) - 1)) == 0;
      result = choose(is_used, choose(is_first, factor, result * factor), result);
      scale = keel::select(is_used, keel::select(is_first, factor_scale, scale + factor_scale), scale);
    }

    // In an even power, the smaller part is the imaginary one, whichever it was in the base.
    const Exponent re_shift = re_scale - base_scale, im_shift = im_scale - base_scale;
    result = {Wide::scaled(result.re, keel::select(is_odd, scale + re_shift, scale)),
              Wide::scaled(result.im, scale + keel::select(is_odd, im_shift, re_shift + im_shift))};
    const Complex pole{copysign(Limits::infinity(), keel::select(is_odd, re, 1)), Limits::quiet_NaN()};
    return choose(is_negative, choose(is_zero(), pole, result), result);
  }

  /// The most common power needs no scaling: if the sum or the difference of the parts overflows, so does the real
  /// part of the square, unless it is zero.
  [[nodiscard]] Complex second_power() const {
    const Complex plain = squared();
    return {keel::select((re - im == 0) | (re + im == 0), 0, plain.re), plain.im};
  }

  [[nodiscard]] Complex power(const Complex& exponent) const {
    const trace::Instruction* const known = trace::constant_of(untyped(exponent.re));
    const int bits = known != nullptr && !known->varies ? 30 : max_exponent_bits;
    const trace::Bool is_whole =
        (exponent.im == 0) & (exponent.re == trunc(exponent.re)) & (abs(exponent.re) < 1 << bits);
    const Complex general = choose(is_zero() & (exponent.re > 0), {0, 0}, (logarithm() * exponent).exponential());
    return choose(is_whole, choose(exponent.re == 2, second_power(), whole_power(exponent.re, bits)), general);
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
      case Op::sin: return swapped().hyperbolic(false).swapped();
      case Op::cos: return Complex{-im, re}.hyperbolic(true);
      case Op::tan: return swapped().hyperbolic_tangent().swapped();
      case Op::tanh: return hyperbolic_tangent();
      case Op::sinh: return hyperbolic(false);
      case Op::cosh: return hyperbolic(true);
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
