// Programs that are deep, wide or heavily shared. A pass that recurses, or loses sharing, does not get through them.
#include <utility>

#include "support/checks.hpp"

namespace keel::test {
namespace {

TEST_CASE("a value squared 100 times is computed once at each step", "[graph]") {
  const auto squared = [](auto x) {
    for (int k = 0; k < 100; ++k) x = x * x + 3;
    return x;
  };
  const Array<uint32_t> xs{2, 5};
  const Array<uint32_t> expected{squared(2U), squared(5U)};
  CHECK(gives(map(xs, squared), expected));
  CHECK(gives(squared(ArrayExpr(xs)), expected));
  CHECK(gives(squared(xs(0)), squared(2U)));
}

// It is the kernel's compiler that can lose the sharing here.
TEST_CASE("100 choices, each between the two before it, take linear time", "[graph]") {
  const auto chosen = [](auto older, auto newer) {
    for (int k = 0; k < 100; ++k) older = std::exchange(newer, select(older < k, newer, older));
    return newer;
  };
  const auto expected = [](int older, int newer) {
    for (int k = 0; k < 100; ++k) older = std::exchange(newer, older < k ? newer : older);
    return newer;
  };
  const Array<int> xs{200, 300, 40}, ys{5, 400, 500};
  CHECK(gives(map(xs, ys, chosen), {expected(200, 5), expected(300, 400), expected(40, 500)}));
}

TEST_CASE("a chain of 30 stencils, or of 30 arrays each read at two places, takes linear time", "[graph]") {
  constexpr int64_t n = 100;
  std::vector<uint32_t> expected = values_of(n, noise);
  ArrayExpr<uint32_t> stencils = Array(expected);
  ArrayExpr<uint32_t> rolls = stencils;
  for (int k = 0; k < 30; ++k) {
    stencils = stencil(stencils, Boundary::wrap, [](auto at) { return at(-1) * 3 + at(1); });
    rolls = roll(rolls, 1) * 3 + roll(rolls, -1);
    expected = values_of(n, [&](int64_t i) { return expected[(i + n - 1) % n] * 3 + expected[(i + 1) % n]; });
  }
  CHECK(gives(stencils, Array(expected)));
  CHECK(gives(rolls, Array(expected)));
}

TEST_CASE("a graph 300,000 operations deep is built, run and dropped", "[graph]") {
  const auto counted_up = [](auto x) {
    for (int k = 0; k < 300'000; ++k) x = x + 1;
    return x;
  };
  const Array<int> xs{0, 5};
  CHECK(gives(counted_up(ArrayExpr(xs)), {300'000, 300'005}));
  CHECK(context().compile([&](Expr<int> x) { return counted_up(x); })(7) == 300'007);
}

TEST_CASE("3,000 different arrays add up, though no kernel takes so many", "[graph]") {
  ArrayExpr<int> total = Array<int>{0, 0};
  for (int k = 1; k <= 3000; ++k) total += Array<int>{k, 1};
  CHECK(gives(total, {3000 * 3001 / 2, 3000}));
}

}  // namespace
}  // namespace keel::test
