// Making arrays, and working on them element by element.
#include <algorithm>

#include "support/checks.hpp"

namespace keel::test {
namespace {

TEST_CASE("a map combines the elements at each index", "[map][skeleton]") {
  const auto xs = tabulate(1029, [](int64_t i) { return static_cast<float>(i); });
  CHECK(gives(map(xs, xs + 1, std::multiplies<>{}), tabulate(1029, [](int64_t i) { return float(i * (i + 1)); })));
}

TEST_CASE("a map over elements of mixed widths is right at every length", "[map]") {
  const auto f = context().compile([](ArrayExpr<uint8_t> bytes, ArrayExpr<float> xs, ArrayExpr<double> ys) {
    return std::tuple{map(bytes, xs, ys, [](auto b, auto x, auto y) { return cast<float>(b) * x + y; }), bytes > 100};
  });
  const auto byte = [](int64_t i) { return static_cast<uint8_t>(noise(i)); };
  const auto x = [](int64_t i) { return static_cast<float>(i) / 3; };
  const auto y = [](int64_t i) { return static_cast<double>(i) / 7; };
  for (const int64_t n : lengths()) {
    CAPTURE(n);
    CHECK(compare(f(tabulate(n, byte), tabulate(n, x), tabulate(n, y)),
                  {tabulate(n, [&](int64_t i) { return static_cast<float>(byte(i)) * x(i) + y(i); }),
                   tabulate(n, [&](int64_t i) { return byte(i) > 100; })}));
  }
}

TEST_CASE("generate calls its function with each index, in every shape", "[map]") {
  const auto element = [](auto i, auto j) { return i * 100'000 + j; };
  const auto matrix = context().compile([&](Expr<int> n, Expr<int64_t> m) { return generate({n, m}, element); });
  for (const Shape<2>& shape : matrix_shapes()) {
    CAPTURE(shape);
    CHECK(compare(matrix(shape[0], shape[1]), tabulate(shape, element)));
  }

  const auto cell = [](auto i, auto j, auto k) { return std::array{i, j, k}; };
  const auto volume = context().compile([&](Expr<Shape<3>> shape) { return generate(shape, cell); });
  for (const Shape<3>& shape : volume_shapes()) {
    CAPTURE(shape);
    CHECK(compare(volume(shape), tabulate(shape, cell)));
  }
}

TEST_CASE("fill repeats a value, and iota counts in 64 bits", "[map]") {
  CHECK(gives(fill({2, 1}, std::pair{1.5F, true}), {{{1.5F, true}}, {{1.5F, true}}}));
  CHECK(gives(iota(4) * 1'000'000'000, {0, 1'000'000'000, 2'000'000'000, 3'000'000'000}));
  CHECK(gives(generate(3, [](auto) { return 7; }), {7, 7, 7}));
  CHECK(gives(iota(0), {}));
}

TEST_CASE("a shape may depend on data", "[map]") {
  const auto f = context().compile([](ArrayExpr<int> xs) { return iota(count(xs > 0)) + xs(0); });
  CHECK(compare(f({5, -1, 2, 3}), {5, 6, 7}));
  CHECK(compare(f({-5}), {}));
}

TEST_CASE("a function may capture host values, Exprs and arrays", "[map]") {
  const Array<int> table{10, 20, 30};
  const auto prefixes = inclusive_scan(table, std::plus<>{});
  const Expr<int> largest = max(table);
  const int offset = 1;
  CHECK(gives(generate(3, [&](auto i) { return table(2 - i) + prefixes(i) + largest + offset; }), {71, 81, 101}));
}

TEST_CASE("array operations that ignore a function's arguments may stand inside it", "[map]") {
  const Array<int> xs{1, 2, 3};
  CHECK(gives(map(xs, [&](auto x) { return sum(xs) * inclusive_scan(xs, std::plus<>{})(x - 1); }), {6, 18, 36}));
}

TEST_CASE("scalar functions apply to arrays, with scalars on either side", "[map]") {
  const Array<float, 2> xs({2, 2}, {1, 4, 9, 16});
  const Expr<float> two = 2;
  CHECK(gives(select(xs > 1 && !(two * 8 == xs), 10 - sqrt(xs), fma(xs, two, 1)), {{3, 8}, {7, 33}}));
}

TEST_CASE("map takes any number of arrays", "[map]") {
  const Array<int> a{1, 2};
  const Array<int> b{10, 20};
  CHECK(gives(map(a, a, a, a, a, a, a, a, b, [](auto... x) { return (x + ...); }), {18, 36}));
}

TEST_CASE("zip and zip_with cover the smallest extent of each axis", "[map]") {
  const auto f = context().compile([](ArrayExpr<int64_t, 2> xs, ArrayExpr<uint32_t, 2> ys) {
    return std::tuple{zip(xs, ys), zip_with(xs, ys, std::minus<>{})};
  });
  const auto x = [](int64_t i, int64_t j) { return i * 1000 + j; };
  const auto y = [](int64_t i, int64_t j) { return noise(i * 1000 + j); };
  const std::vector<Shape<2>> shapes{{0, 4}, {3, 5}, {5, 3}, {40, 129}, {33, 132}};
  for (const Shape<2>& a : shapes) {
    for (const Shape<2>& b : shapes) {
      CAPTURE(a, b);
      const Shape<2> common{std::min(a[0], b[0]), std::min(a[1], b[1])};
      CHECK(compare(f(tabulate(a, x), tabulate(b, y)),
                    {tabulate(common,
                              [&](int64_t i, int64_t j) {
                                return std::tuple{x(i, j), y(i, j)};
                              }),
                     tabulate(common, [&](int64_t i, int64_t j) { return x(i, j) - y(i, j); })}));
    }
  }
}

TEST_CASE("unzip gives back the arrays that were zipped", "[map]") {
  CHECK(gives(unzip(zip(Array<int>{1, 2, 3}, Array<float>{4, 5})), {Array<int>{1, 2}, Array<float>{4, 5}}));
}

}  // namespace
}  // namespace keel::test
