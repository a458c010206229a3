// Complex elements, beside std::complex.
#include "support/checks.hpp"

namespace keel::test {
namespace {

using Single = std::complex<float>;
using Double = std::complex<double>;

TEMPLATE_TEST_CASE("complex arithmetic and functions agree with the standard library", "[complex]", float, double) {
  using Z = std::complex<TestType>;
  const auto number = [](int64_t i) {
    return Z(noise_below(400, i) / 100.0 - 2.005, noise_below(400, -i) / 100.0 - 2.005);
  };
  const auto all = [](const auto& a, const auto& b) {
    using std::polar;
    return std::tuple{std::array{a + b, a - b, a * b, a / b, -a, conj(a), sqrt(a), exp(a), log(a), pow(a, b)},
                      std::array{sin(a), cos(a), sinh(a), cosh(a), tan(a), tanh(a), polar(abs(b), arg(a)), real(b) / a,
                                 a * imag(b), real(b) - a},
                      std::array{abs(a), arg(a), norm(a)}, a == b};
  };
  const auto f = context().compile([&](ArrayExpr<Z> as, ArrayExpr<Z> bs) { return map(as, bs, all); });
  const double error = 200 * std::numeric_limits<TestType>::epsilon();
  for (const int64_t n : {0, 1, 257, 4097}) {
    CAPTURE(n);
    const auto other = [&](int64_t i) { return number(i + n); };
    CHECK(compare(f(tabulate(n, number), tabulate(n, other)),
                  tabulate(n, [&](int64_t i) { return all(number(i), other(i)); }),
                  {.relative = error, .absolute = 10 * error}));
  }
}

TEST_CASE("complex numbers mix with real ones, on scalars and arrays", "[complex]") {
  const Array<Single> zs{{1, 2}, {3, -4}};
  CHECK(gives(zs * 2 + Double(0, 1), {{2, 5}, {6, -7}}));
  CHECK(gives(Array{1.0F, 2.0F} + Single(0, 3), {{1, 3}, {2, 3}}));
  CHECK(gives(zs * Array{0.5, 2.0}, Array<Double>{{0.5, 1}, {6, -8}}));
  CHECK(gives(select(real(zs) > 2, zs, 0), {{0, 0}, {3, -4}}));
  CHECK(gives(Expr<Single>{1, 2} * Expr<Single>{3, 4}, {-5, 10}));
  CHECK(gives(cast<Double>(Array{1, 2}), {{1, 0}, {2, 0}}));
  CHECK(gives(imag(Array{1.0F}), {0}));
  CHECK_FAILS_HERE(ShapeError, zs + Array{1.0F});
}

TEST_CASE("complex division and roots neither overflow nor lose the side of the cut", "[complex]") {
  const Array<Single> huge{{0x1p100F, 0x1p100F}};
  CHECK(gives(huge / huge, {{1, 0}}));
  CHECK(gives(sqrt(Array<Single>{{-4, 0.0F}, {-4, -0.0F}, {0, 0}}), {{0, 2}, {0, -2}, {0, 0}}, {.absolute = 1e-6}));
  CHECK(gives(pow(Array<Single>{{0, 0}, {0, 0}}, Array{0.0F, 2.0F}), {{1, 0}, {0, 0}}));
  CHECK(gives(Array<Single>{{infinity, 1}} * 2, {{infinity, 2}}));
}

TEST_CASE("folds and scans treat complex numbers as numbers", "[complex]") {
  const Array<Double> zs{{1, 1}, {0, 2}, {2, 0}};
  CHECK(gives(sum(zs), {3, 3}));
  CHECK(gives(product(zs), {-4, 4}));
  CHECK(gives(mean(zs), {1, 1}));
  CHECK(gives(variance(zs), 4.0 / 3, {.relative = 1e-14}));
  CHECK(gives(dot(conj(zs), zs), {10, 0}));
  CHECK(gives(inclusive_scan(zs, std::multiplies<>{}), {{1, 1}, {-2, 2}, {-4, 4}}));
  CHECK(gives(matmul(reshape(zs, {1, 3}), zs), {{0, 2}}));
  CHECK(gives(product(fill(300'001, Single(0, 1))), {0, 1}, {.absolute = 1e-9}));
}

TEST_CASE("a real array that becomes a complex one has a zero in every imaginary part") {
  const Array<float> xs{1, 2, 3};
  CHECK(gives(select(xs(0) > 0, xs, std::complex<float>(1, 1)), {1, 2, 3}));
  CHECK(gives(reverse(ArrayExpr<std::complex<float>>(xs)), {3, 2, 1}));
}

}  // namespace
}  // namespace keel::test
