// A Function inside an expression, and calls whose arguments need different plans.
#include "support/checks.hpp"

namespace keel::test {
namespace {

using Vector = ArrayExpr<int>;

TEST_CASE("a Function that is called with an expression becomes part of it") {
  const Array<int> weights{1, 10, 100};
  const auto f = context().compile([&](const Vector& xs, const Expr<int>& k) {
    return std::tuple{inclusive_scan(xs, std::plus<>{}) * k, max(xs * weights)};
  });
  const Array<int> xs{3, 2, 1};
  const auto [sums, peak] = f(xs * 2, 5);
  CHECK(gives(sums + peak, {230, 250, 260}));

  const auto twice = [&](auto t, const Vector& ys) { return get<0>(f(ys, cast<int>(t))); };
  CHECK(gives(for_loop(1, 3, xs, twice), {6, 16, 28}));
  CHECK_THROWS_AS(evaluate(f(Array<int>{1, 2} + 0, 1)), ShapeError);
}

TEST_CASE("a Function of scalars may be called inside a scalar function") {
  const auto halved = context().compile([](const Expr<int>& x) { return require(x % 2 == 0, x / 2, "{} is odd", x); });
  const auto halves = [&](const Array<int>& xs) { return map(xs, [&](auto x) { return halved(x); }); };
  CHECK(gives(halves({2, 8}), {1, 4}));
  CHECK_THAT(message_of<RequirementError>([&] { evaluate(halves({2, 7})); }), contains("7 is odd"));
}

TEST_CASE("a check that holds for one call's sizes still fails for another's") {
  const auto shifted = context().compile([](const Vector& xs, const Expr<int64_t>& n, const Expr<int64_t>& by) {
    return generate(n, [&](auto i) { return xs(2 * i + by); });
  });
  const Array<int> xs{0, 1, 2, 3, 4, 5};
  for (int round = 0; round < 2; ++round) {
    CHECK(compare(shifted(xs, 3, 1), Array<int>{1, 3, 5}));
    CHECK_THAT(message_of<IndexError>([&] { read_back(shifted(xs, 3, 2)); }), contains("index [6] is outside"));
    CHECK_THAT(message_of<IndexError>([&] { read_back(shifted(xs, 1, -1)); }), contains("index [-1] is outside"));
    CHECK(compare(shifted(xs, 0, 100), Array<int>{}));
    // Both ends of the range are inside only because the arithmetic wraps.
    CHECK_THROWS_AS(read_back(shifted(xs, 3, INT64_MAX)), IndexError);
  }
}

TEST_CASE("an index that is outside only in elements that no result needs does not fail", "[planned]") {
  const auto front = context().compile([](const Vector& xs, const Expr<int64_t>& n) {
    return slice(generate(xs.size(), [&](auto i) { return xs(i + 1); }), Range{0, n});
  });
  const Array<int> xs{0, 1, 2};
  CHECK(compare(front(xs, 2), Array<int>{1, 2}));
  CHECK_THROWS_AS(read_back(front(xs, 3)), IndexError);
}

}  // namespace
}  // namespace keel::test
