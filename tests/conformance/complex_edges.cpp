// Complex functions beside std::complex, part by part, at the edges of the range, near cuts and at infinities.
#include <cmath>
#include <numbers>

#include "support/checks.hpp"

namespace keel::test {
namespace {

/// The standard library's results in this type have more digits and more range than any of Keel's.
using Exact = std::complex<long double>;

template <class T>
std::vector<std::complex<T>> grid_of(const std::vector<T>& sizes) {
  std::vector<T> parts{std::numeric_limits<T>::quiet_NaN()};
  for (const T size : sizes) parts.insert(parts.end(), {size, -size});
  std::vector<std::complex<T>> grid;
  for (const T re : parts) {
    for (const T im : parts) grid.emplace_back(re, im);
  }
  return grid;
}

template <class T>
std::vector<T> extremes() {
  using Limits = std::numeric_limits<T>;
  return {0, 3 * Limits::denorm_min(),     Limits::min(), T(0.7),
          3, 2 * std::sqrt(Limits::max()), Limits::max(), Limits::infinity()};
}

template <class T>
std::vector<T> edges() {
  using Limits = std::numeric_limits<T>;
  const T overflow = std::log(Limits::max());
  std::vector<T> sizes = extremes<T>();
  sizes.insert(sizes.end(), {std::sqrt(Limits::min()), T(0x1p-14), T(0.6), T(0.8), 1 / std::numbers::sqrt2_v<T>,
                             1 - Limits::epsilon(), 1, std::numbers::pi_v<T> / 2, 19, 25, 40, overflow + T(0.15),
                             overflow + T(0.8), overflow + 20, 2 * overflow + 1, Limits::max() / 3});
  return sizes;
}

template <class T>
bool agrees(T got, long double exact) {
  using Limits = std::numeric_limits<T>;
  const auto wanted = static_cast<T>(exact);
  if (std::isnan(wanted) || std::isnan(got)) return std::isnan(wanted) && std::isnan(got);
  // Within rounding of the largest number, either it or infinity will do.
  const auto finite = [](T x) { return std::clamp(x, -Limits::max(), Limits::max()); };
  return std::abs(finite(got) - finite(wanted)) <=
         32 * Limits::epsilon() * std::abs(finite(wanted)) + 4 * Limits::denorm_min();
}

/// C leaves open the sign of a part that stands beside a NaN, and of a zero that comes from an infinity.
template <class T>
bool agrees(std::complex<T> got, Exact exact, bool with_signs_of_zeros) {
  if (std::isnan(exact.real()) || std::isnan(exact.imag()))
    return agrees(std::abs(got.real()), std::abs(exact.real())) && agrees(std::abs(got.imag()), std::abs(exact.imag()));
  const bool has_signs =
      std::signbit(got.real()) == std::signbit(exact.real()) && std::signbit(got.imag()) == std::signbit(exact.imag());
  return agrees(got.real(), exact.real()) && agrees(got.imag(), exact.imag()) && (has_signs || !with_signs_of_zeros);
}

template <class T>
bool is_finite(std::complex<T> z) {
  return std::isfinite(z.real()) && std::isfinite(z.imag());
}

template <class T, class F>
void check_function(const char* name, const std::vector<std::complex<T>>& zs, const F& f) {
  const auto results = context().run(f(ArrayExpr<std::complex<T>>(Array(zs)))).to_vector();
  std::ostringstream wrong;
  for (std::size_t i = 0; i < zs.size(); ++i) {
    if (const Exact exact = f(Exact(zs[i])); !agrees(std::complex<T>(results[i]), exact, is_finite(zs[i])))
      wrong << name << zs[i] << " is " << results[i] << ", not " << exact << "\n";
  }
  INFO(wrong.str().substr(0, 1000));
  CHECK(wrong.str().empty());
}

TEMPLATE_TEST_CASE("complex functions have each part right at edge values", "[complex]", float, double) {
  const auto zs = grid_of(edges<TestType>());
  check_function("abs", zs, [](const auto& z) { return abs(z); });
  check_function("arg", zs, [](const auto& z) { return arg(z); });
  check_function("sqrt", zs, [](const auto& z) { return sqrt(z); });
  check_function("exp", zs, [](const auto& z) { return exp(z); });
  check_function("log", zs, [](const auto& z) { return log(z); });
  check_function("sin", zs, [](const auto& z) { return sin(z); });
  check_function("cos", zs, [](const auto& z) { return cos(z); });
  check_function("tan", zs, [](const auto& z) { return tan(z); });
  check_function("sinh", zs, [](const auto& z) { return sinh(z); });
  check_function("cosh", zs, [](const auto& z) { return cosh(z); });
  check_function("tanh", zs, [](const auto& z) { return tanh(z); });
}

/// The textbook's formula, whose products of `float`s are exact here. `std::complex` gives the results beyond finite
/// ones.
template <class T>
Exact quotient(std::complex<T> top, std::complex<T> bottom) {
  const Exact a(top), b(bottom);
  return is_finite(top) && is_finite(bottom) && b != 0.0L ? a * conj(b) / norm(b) : a / b;
}

TEMPLATE_TEST_CASE("complex division has each part right over the whole range", "[complex]", float, double) {
  using Z = std::complex<TestType>;
  const auto zs = grid_of(extremes<TestType>());
  const auto n = std::ssize(zs);
  const Array<Z> all(zs);
  const auto results = context().run(generate({n, n}, [&](auto i, auto j) { return all(i) / all(j); })).to_vector();
  std::ostringstream wrong;
  for (int64_t i = 0; i < n * n; ++i) {
    const Exact exact = quotient(zs[i / n], zs[i % n]);
    // C asks no more of an infinite quotient than that one part be infinite.
    const auto is_same_infinity = [](TestType got, long double part) { return std::isinf(part) && got == part; };
    const bool is_infinite =
        is_same_infinity(results[i].real(), exact.real()) || is_same_infinity(results[i].imag(), exact.imag());
    if (!agrees(results[i], exact, false) && !(is_infinite && std::isnan(exact.real() * exact.imag())))
      wrong << zs[i / n] << " / " << zs[i % n] << " is " << results[i] << ", not " << exact << "\n";
  }
  INFO(wrong.str().substr(0, 1000));
  CHECK(wrong.str().empty());

  const TestType step = std::numeric_limits<TestType>::epsilon();
  CHECK(gives(imag(Array<Z>{{1, 1 + step}} / Array<Z>{{1 - step, 1}}), {-step * step / 2}, {.relative = 8 * step}));
}

TEMPLATE_TEST_CASE("a whole power of a complex number keeps its smaller part", "[complex]", float, double) {
  using Z = std::complex<TestType>;
  const std::vector<Z> zs{{-300, 0x1p-15}, {0x1p-20, 1.5}, {-1.25, -0x1p-30}, {0, 1}, {-2, 0}};
  const auto at_run_time = context().compile([](ArrayExpr<Z> xs, Expr<TestType> n) { return pow(xs, n); });
  for (const int n : {0, 1, 2, 3, 7, -1, -4}) {
    CAPTURE(n);
    const auto constant = context().run(pow(Array(zs), n)).to_vector(), given = at_run_time(Array(zs), n).to_vector();
    for (std::size_t i = 0; i < zs.size(); ++i) {
      CAPTURE(zs[i], constant[i], given[i]);
      CHECK(agrees(constant[i], std::pow(Exact(zs[i]), n), false));
      CHECK(agrees(given[i], std::pow(Exact(zs[i]), n), false));
    }
  }
  CHECK(gives(pow(Array<Z>{{0, 1}}, 1'000'003), {{0, -1}}, {.absolute = 1e-30}));
  CHECK(gives(pow(Array<Z>{{-4, 0}}, Array<Z>{{0.5, 0}}), {{0, 2}}, {.absolute = 1e-6}));
}

TEMPLATE_TEST_CASE("whole powers have each part right over the whole range", "[complex]", float, double) {
  using Z = std::complex<TestType>;
  std::vector<Z> zs = grid_of(extremes<TestType>());
  std::erase_if(zs, [](Z z) { return !is_finite(z) || z == Z{}; });
  const auto at_run_time = context().compile([](ArrayExpr<Z> xs, Expr<TestType> n) { return pow(xs, n); });
  for (const int n : {0, 1, 2, 3, 4, 7, -1, -2, -3}) {
    const auto constant = context().run(pow(Array(zs), n)).to_vector(), given = at_run_time(Array(zs), n).to_vector();
    std::ostringstream wrong;
    for (std::size_t i = 0; i < zs.size(); ++i) {
      if (const Exact exact = std::pow(Exact(zs[i]), n); !agrees(constant[i], exact, false) || given[i] != constant[i])
        wrong << zs[i] << "^" << n << " is " << constant[i] << " and " << given[i] << ", not " << exact << "\n";
    }
    INFO(wrong.str().substr(0, 1000));
    CHECK(wrong.str().empty());
  }
}

TEMPLATE_TEST_CASE("a whole power beyond the range has infinities and zeros, not NaN", "[complex]", float, double) {
  using Z = std::complex<TestType>;
  using Limits = std::numeric_limits<TestType>;
  const TestType inf = Limits::infinity(), huge = Limits::max() * TestType(0.9), root = std::sqrt(Limits::max());
  const auto power = [](Z z, int n) { return context().run(pow(Array<Z>{z}, n)).to_vector()[0]; };
  CHECK(power({huge, huge}, 2) == Z(0, inf));
  CHECK(power({huge, huge}, 3) == Z(-inf, inf));
  CHECK(power({root * TestType(1.03), root / 3}, 3) == Z(inf, inf));
  CHECK(agrees(power({0, Limits::min() / 128}, -2), Exact(-inf, -0.0L), true));
  CHECK(agrees(power({0, 0}, -2), Exact(inf, Limits::quiet_NaN()), true));

  // (1 + i)^8 is 16, and the powers of two here are exact.
  CHECK(power({1, 1}, 127) == Z(0x1p63, -0x1p63));
  CHECK(power({1, 1}, -200) == Z(0x1p-100, 0));
  CHECK(power({huge, huge}, 1'000'000'000) == Z(inf, 0));
  CHECK(power({huge, huge}, -1'000'000'000) == Z(0, 0));
}

}  // namespace
}  // namespace keel::test
