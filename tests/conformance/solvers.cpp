// Linear systems whose solutions are known, alone and in batches.
#include "support/nests.hpp"

namespace keel::test {
namespace {

constexpr Tolerance close{.relative = 1e-9, .absolute = 1e-9};

template <std::size_t R>
Array<double, R> entries(const Shape<R>& shape, int64_t seed) {
  return by_position(shape, [&](int64_t i) { return (noise_below(2001, i + seed) - 1000) / 1000.0; });
}

TEST_CASE("solve finds the vector or the matrix that was multiplied", "[solve]") {
  for (const int64_t n : {0, 1, 4, 13, 40}) {
    INFO("side " << n);
    const auto a = entries(Shape<3>{17, n, n}, 1);
    const auto x = entries(Shape<2>{17, n}, 2);
    const auto b = interpreter().run(vmap(a, x, [](auto m, auto v) { return matmul(m, v); }));
    check_forms(vmap(a, b, [](auto m, auto v) { return solve(m, v); }), x, close);
    const auto one = entries(Shape<2>{n, n}, 3), columns = entries(Shape<2>{n, 3}, 4);
    CHECK(gives(solve(one, matmul(one, columns)), columns, close));
  }
  CHECK(gives(solve(Array<float, 2>(Shape<2>{2, 2}, {0, 2, 4, 0}), Array<float>({6, 8})), Array<float>({2, 3})));
}

TEST_CASE("cholesky finds the lower factor", "[solve]") {
  for (const int64_t n : {0, 1, 4, 16, 33}) {
    INFO("side " << n);
    const auto factors = tabulate(Shape<3>{17, n, n}, [](int64_t k, int64_t i, int64_t j) {
      return j > i ? 0.0 : j == i ? 2.0 + static_cast<double>(k) : noise_below(9, k + 3 * i + 7 * j) / 16.0;
    });
    const auto a = interpreter().run(vmap(factors, [](auto l) { return matmul(l, transpose(l)); }));
    check_forms(vmap(a, [](auto m) { return cholesky(m); }), factors, close);
    CHECK(
        gives(cholesky(slice(a, 5, Range{}, Range{})), interpreter().run(slice(factors, 5, Range{}, Range{})), close));
  }
}

TEST_CASE("one large matrix is solved with a library and without", "[solve]") {
  constexpr int64_t n = 70;
  const auto a = entries(Shape<2>{n, n}, 1), x = entries(Shape<2>{n, 3}, 2);
  const auto l = tabulate(Shape<2>{n, n}, [](int64_t i, int64_t j) {
    return j > i ? 0.0F : j == i ? 3.0F : static_cast<float>(noise_below(9, 3 * i + 7 * j)) / 64;
  });
  const auto b = interpreter().run(matmul(a, x));
  const auto square = interpreter().run(matmul(l, transpose(l)));
  const auto singular = interpreter().run(update(a, 9, Range{}, fill(n, 0.0)));
  for (const auto& [name, own] : strategies("libraries")) {
    CAPTURE(name);
    CHECK(compare(own.run(solve(a, b)), x, close));
    CHECK(compare(own.run(cholesky(square)), l, {.relative = 1e-5, .absolute = 1e-5}));
    CHECK_THROWS_WITH(own.run(solve(singular, b)).to_vector(), contains("pivot 69 is"));
    CHECK_THROWS_WITH(own.run(cholesky(-square)).to_vector(), contains("pivot 0 is -9"));
  }
}

TEST_CASE("solve_tridiagonal solves each line, along any axis", "[solve]") {
  for (const Shape<2> shape : {Shape<2>{3, 0}, {2, 1}, {35, 2}, {18, 67}, {2, 3000}}) {
    INFO("lines " << shape[0] << " of " << shape[1]);
    const auto lower = entries(shape, 1), upper = entries(shape, 2), x = entries(shape, 3);
    const auto diagonal = interpreter().run(entries(shape, 4) + 4);
    const auto b = interpreter().run(generate(shape, [&](auto i, auto j) {
      return diagonal(i, j) * x(i, j) +
             cond(
                 j > 0, [&] { return lower(i, j) * x(i, j - 1); }, [] { return 0.0; }) +
             cond(
                 j + 1 < shape[1], [&] { return upper(i, j) * x(i, j + 1); }, [] { return 0.0; });
    }));
    check_forms(solve_tridiagonal(lower, diagonal, upper, b), x, close);
    const auto turned = [](const auto& xs) { return interpreter().run(transpose(xs)); };
    check_forms(solve_tridiagonal(turned(lower), turned(diagonal), turned(upper), turned(b), Axis{0}), turned(x),
                close);
  }
}

TEST_CASE("a system that cannot be solved is an error on the caller's line", "[solve]") {
  const Array<float, 3> a(Shape<3>{2, 2, 2}, {1, 0, 0, 1, 1, 2, 2, 4});
  const Array<float> b({1, 2});
  CHECK_FORMS_FAIL_HERE(ArithmeticError, vmap(a, [&](auto m) { return solve(m, b); }));
  CHECK_FORMS_FAIL_HERE(ArithmeticError, vmap(a, [](auto m) { return cholesky(m); }));
  CHECK_FAILS_HERE(ShapeError, cholesky(fill({2, 3}, 1.0F)));
  CHECK_FAILS_HERE(ShapeError, solve(fill({3, 3}, 1.0F), b));
  CHECK_FAILS_HERE(ShapeError, solve_tridiagonal(b, b, b, fill(3, 1.0F)));
}

}  // namespace
}  // namespace keel::test
