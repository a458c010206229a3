// `+`, `-`, `*` and `/` on compound elements, which go field by field.
#include <concepts>

#include "support/checks.hpp"

namespace keel::test {

struct Force {
  float x, y;
};

struct Tally {
  int hits;
  Force pull;
  std::array<int64_t, 2> sides;
};

}  // namespace keel::test

KEEL_STRUCT(keel::test::Force, x, y);
KEEL_STRUCT(keel::test::Tally, hits, pull, sides);

namespace keel::test {
namespace {

/// The fields of the sum of these from 0 below `n` are exact, and `total_below` gives them.
Tally tally_at(int64_t i) { return {1, {static_cast<float>(i % 2), -0.5F}, {i, -2 * i}}; }
Tally total_below(int64_t n) {
  const int64_t odd = n / 2, sum = n * (n - 1) / 2;
  return {static_cast<int>(n), {static_cast<float>(odd), 0 - 0.5F * static_cast<float>(n)}, {sum, -2 * sum}};
}

TEST_CASE("compound elements add, subtract and negate field by field", "[elements]") {
  const Array<Force> a{{1, 2}, {3, 4}}, b{{10, 20}, {30, 50}};
  CHECK(gives(a + b, {{11, 22}, {33, 54}}));
  CHECK(gives(b - a, {{9, 18}, {27, 46}}));
  CHECK(gives(-a, {{-1, -2}, {-3, -4}}));
  CHECK(gives(Force{5, 5} - a, {{4, 3}, {2, 1}}));
  CHECK(gives(a + b(1), {{31, 52}, {33, 54}}));
  CHECK(gives(map(a, [](auto f) { return f += std::tuple{f.y, 1}; }), {{3, 3}, {7, 5}}));
  CHECK_FAILS_HERE(ShapeError, a + Array<Force>{{1, 2}});
}

TEST_CASE("a number multiplies and divides each field, on either side", "[elements]") {
  const Array<Force> a{{1, 2}, {4, 8}};
  const Array<float> weights{2, 0.5};
  CHECK(gives(a * 3, {{3, 6}, {12, 24}}));
  CHECK(gives(0.5 * a, {{0.5, 1}, {2, 4}}));
  CHECK(gives(a / weights, {{0.5, 1}, {8, 16}}));
  CHECK(gives(8 / a, {{8, 4}, {2, 1}}));
  CHECK(gives(Force{1, -1} * weights, {{2, -2}, {0.5, -0.5}}));
  CHECK(gives(map(a, [](auto f) { return f /= f.x; }), {{1, 2}, {1, 2}}));
}

TEST_CASE("each field follows the rules of its own type", "[elements]") {
  using Mixed = std::tuple<uint8_t, int, float, half>;
  const Array<Mixed> xs{{200, 7, 7, 2048}};
  CHECK(gives(xs + std::tuple{100, 1, 1, 1}, {{44, 8, 8, 2048}}));
  CHECK(gives(xs / 2, {{100, 3, 3.5, 1024}}));
  CHECK_FAILS_HERE(ArithmeticError, xs / 0);
  CHECK_FAILS_HERE(UsageError, xs * 300);

  using Waves = std::array<std::complex<float>, 2>;
  CHECK(gives(Array<Waves>{Waves{{{1, 2}, {3, 0}}}} * std::complex<float>(0, 1), {Waves{{{-2, 1}, {0, 3}}}}));
}

TEST_CASE("fields widen as numbers do, and host numbers take the type beside them", "[elements]") {
  const Expr<std::pair<int8_t, float>> narrow = std::pair{100, 1.5};
  const Expr<std::pair<int, double>> wide = std::pair{100, 2};
  STATIC_REQUIRE(std::same_as<decltype(narrow + wide), Expr<std::pair<int, double>>>);
  CHECK(gives(narrow + wide, {200, 3.5}));
  STATIC_REQUIRE(std::same_as<decltype(std::array{1, 2} * Expr<float>()), Expr<std::array<float, 2>>>);
  STATIC_REQUIRE(std::same_as<decltype(Expr<Force>() * Expr<double>()), Expr<std::tuple<double, double>>>);
  CHECK(gives(Expr<Force>{1, 2} * Expr<double>(0.1), {0.1, 0.2}));
}

TEST_CASE("std::plus folds, scans and scatters nested structs", "[elements]") {
  const auto f = context().compile([](const ArrayExpr<Tally>& xs) {
    const auto targets = fill(xs.shape(), 1);
    return std::tuple{fold(xs, Tally{}, std::plus<>{}), exclusive_scan(xs, Tally{}, std::plus<>{}),
                      scatter(fill(2, Tally{}), targets, xs, std::plus<>{})};
  });
  for (const int64_t n : {0, 1, 33, 5000})
    CHECK(compare(f(tabulate(n, tally_at)), {total_below(n), tabulate(n, total_below), {Tally{}, total_below(n)}}));
}

TEST_CASE("a fold by + of pairs of 16-bit floats adds in float", "[elements]") {
  const auto ones = fill(4096, std::pair<half, int>{1, 1});
  CHECK(gives(fold(ones, std::plus<>{}), {4096, 4096}));
}

}  // namespace
}  // namespace keel::test
