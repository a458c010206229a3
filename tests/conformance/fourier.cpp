// Fourier transforms beside their definition.
#include <complex>
#include <numbers>

#include "support/checks.hpp"

namespace keel::test {
namespace {

using Exact = std::complex<double>;

template <class T, std::size_t R>
Array<std::complex<T>, R> signal(const Shape<R>& shape) {
  const auto part = [](int64_t i) { return static_cast<T>(noise_below(2001, i) - 1000) / 1000; };
  return by_position(shape, [&](int64_t i) { return std::complex<T>(part(2 * i), part(2 * i + 1)); });
}

/// The sum of `xs(j) * exp(sign 2 pi i j k / n)` along each of the axes.
template <class T, std::size_t R>
Array<std::complex<T>, R> by_definition(const Array<std::complex<T>, R>& xs, const std::vector<std::size_t>& axes,
                                        int sign = -1) {
  const auto given = xs.to_vector();
  std::vector<Exact> values(given.begin(), given.end());
  for (const std::size_t axis : axes) {
    const int64_t n = xs.shape()[axis];
    int64_t stride = 1;
    for (std::size_t k = axis + 1; k < R; ++k) stride *= xs.shape()[k];
    const auto roots = values_of(n, [&](int64_t k) {
      return std::polar(1.0, sign * 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
    });
    values = values_of(xs.size(), [&](int64_t i) {
      const int64_t k = i / stride % n;
      Exact sum = 0;
      for (int64_t j = 0; j < n; ++j) sum += values[i + (j - k) * stride] * roots[j * k % n];
      return sign < 0 ? sum : sum / static_cast<double>(n);
    });
  }
  return by_position(xs.shape(), [&](int64_t i) { return std::complex<T>(values[i]); });
}

/// For a transform of that many elements of about 1.
template <class T>
Tolerance rounding(int64_t count) {
  return {.absolute = 40 * std::numeric_limits<T>::epsilon() * std::sqrt(static_cast<double>(count))};
}

template <class T, std::size_t R>
Array<std::complex<T>, R> real_part(const Array<std::complex<T>, R>& zs) {
  const auto values = zs.to_vector();
  return by_position(zs.shape(), [&](int64_t i) { return std::complex<T>(values[i].real()); });
}

TEMPLATE_TEST_CASE("each transform of a row is its definition, at any length", "[fourier]", float, double) {
  for (const int64_t n : {1, 2, 3, 4, 6, 16, 17, 100, 256, 257}) {
    const auto zs = signal<TestType>(Shape<2>{3, n});
    const auto of_reals = by_definition(real_part(zs), {1});
    const auto half = context().run(slice(of_reals, Range{}, Range{0, n / 2 + 1}));
    for (const auto& [name, own] : strategies("libraries")) {
      CAPTURE(n, name);
      CHECK(compare(own.run(fft(zs)), by_definition(zs, {1}), rounding<TestType>(n)));
      CHECK(compare(own.run(ifft(zs)), by_definition(zs, {1}, 1), rounding<TestType>(1)));
      CHECK(compare(own.run(fft(real(zs))), of_reals, rounding<TestType>(n)));
      CHECK(compare(own.run(rfft(real(zs))), half, rounding<TestType>(n)));
      CHECK(compare(own.run(irfft(half, n)), context().run(real(zs)), rounding<TestType>(1)));
    }
  }
}

TEMPLATE_TEST_CASE("a transform goes along any axes", "[fourier]", float, double) {
  const auto zs = signal<TestType>(Shape<4>{4, 3, 5, 6});
  const Tolerance near = rounding<TestType>(zs.size());
  CHECK(gives(fft(zs, Axis{0}), by_definition(zs, {0}), near));
  CHECK(gives(ifft(zs, Axes{3, 1}), by_definition(zs, {1, 3}, 1), near));
  CHECK(gives(fft(zs, Axes{0, 1, 2, 3}), by_definition(zs, {0, 1, 2, 3}), near));
  const auto half =
      context().run(slice(by_definition(real_part(zs), {0, 2, 3}), Range{}, Range{}, Range{0, 3}, Range{}));
  CHECK(gives(rfft(real(zs), Axes{3, 0, -2}), half, near));
  CHECK(gives(irfft(half, 5, Axes{3, 0, -2}), context().run(real(zs)), near));
}

TEST_CASE("irfft of a spectrum that is not Hermitian is the real part of the whole one's inverse", "[fourier]") {
  for (const int64_t n : {1, 2, 7, 8, 64, 2048}) {
    CAPTURE(n);
    const auto half = signal<float>(Shape<2>{4, n / 2 + 1});
    const auto completed = [&](const Array<std::complex<float>, 2>& rows) {
      const auto values = rows.to_vector();
      const auto whole = tabulate(Shape<2>{4, n}, [&](auto i, auto k) {
        return 2 * k <= n ? values[i * (n / 2 + 1) + k] : std::conj(values[i * (n / 2 + 1) + n - k]);
      });
      return context().run(real(by_definition(whole, {1}, 1)));
    };
    CHECK(gives(irfft(half, n), completed(half), rounding<float>(1)));
    CHECK(gives(irfft(half, n, Axes{0, 1}), completed(by_definition(half, {0}, 1)), rounding<float>(1)));
  }
}

TEST_CASE("a transform leaves its operand as it was, in a loop too", "[fourier]") {
  const auto zs = signal<float>(Shape<2>{8, 16});
  const auto u = context().run(real(zs));
  const auto spectrum = rfft(u, Axes{0, 1});
  const auto summed = for_loop(0, 30, u * 0, [&](auto i, auto total) {
    return total + cond(
                       i % 2 == 0,
                       [&] {
                         return irfft(spectrum, 16, Axes{0, 1});
                       },
                       [&] { return u * 0; });
  });
  CHECK(gives(summed, context().run(u * 15), {.absolute = 1e-4}));
  const auto again = for_loop(0, 30, u, [&](auto /*i*/, auto v) { return irfft(rfft(v, Axes{0, 1}), 16, Axes{0, 1}); });
  CHECK(gives(again, u, {.absolute = 1e-4}));
}

TEST_CASE("a transform of no rows is empty, and a wrong length or axis is an error", "[fourier]") {
  const auto none = signal<float>(Shape<2>{0, 6}), zs = signal<float>(Shape<2>{2, 6});
  CHECK(gives(fft(none), none));
  CHECK(context().run(rfft(real(none))).shape() == Shape<2>{0, 4});
  CHECK_FAILS_HERE(ShapeError, fft(none, Axis{0}));
  CHECK_FAILS_HERE(ShapeError, irfft(zs, 6));
  CHECK_FAILS_HERE(ShapeError, irfft(slice(zs, Range{}, Range{0, 1}), 0));
  CHECK_FAILS_HERE(UsageError, fft(zs, Axes{1, -1}));
}

TEST_CASE("a long transform finds the one frequency of a wave", "[fourier][large]") {
  for (const int64_t n : {1 << 20, 1'000'003}) {
    const int64_t frequency = 314'159;
    const auto wave = tabulate(n, [&](int64_t j) {
      return std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(j * frequency % n) / static_cast<double>(n));
    });
    CHECK(gives(fft(wave), tabulate(n, [&](int64_t k) { return Exact(k == frequency ? static_cast<double>(n) : 0); }),
                {.absolute = 1e-8}));
  }
}

}  // namespace
}  // namespace keel::test
