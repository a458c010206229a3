// Loops and branches whose state holds arrays.
#include <algorithm>
#include <bit>

#include "support/checks.hpp"

namespace keel::test {
namespace {

TEST_CASE("an array loop runs a number of rounds that is given at each call", "[control]") {
  const auto f = context().compile([](ArrayExpr<int64_t> xs, Expr<int> begin, Expr<int> end) {
    return for_loop(begin, end, xs, [](auto i, auto u) { return u * 10 + i; });
  });
  CHECK(compare(f({7, 8}, 1, 4), {7123, 8123}));
  CHECK(compare(f({7, 8}, 1, 2), {71, 81}));
  CHECK(compare(f({7, 8}, 4, 4), {7, 8}));
  CHECK(compare(f({7, 8}, 4, -1), {7, 8}));
  CHECK(compare(f({}, 0, 3), {}));
}

TEST_CASE("a loop's body reads the old state, never its own output", "[control]") {
  const auto rolled = context().compile(
      [](ArrayExpr<uint32_t> xs) { return for_loop(0, 5, xs, [](auto, auto u) { return roll(u, 1); }); });
  const auto reversed = context().compile(
      [](ArrayExpr<uint32_t> xs) { return for_loop(0, 3, xs, [](auto, auto u) { return reverse(u) + u(0); }); });
  for (const int64_t n : {1, 7, 4097, 70'001}) {
    CAPTURE(n);
    CHECK(compare(rolled(tabulate(n, noise)), tabulate(n, [&](int64_t i) { return noise((i + 5 * n - 5) % n); })));

    std::vector<uint32_t> expected = values_of(n, noise);
    for (int round = 0; round < 3; ++round) {
      const uint32_t first = expected[0];
      std::ranges::reverse(expected);
      for (uint32_t& x : expected) x += first;
    }
    CHECK(compare(reversed(tabulate(n, noise)), Array(expected)));
  }
}

TEST_CASE("the arrays of a state may swap, coincide, or stay as they are", "[control]") {
  const auto f = context().compile([](ArrayExpr<int> xs, ArrayExpr<int> ys, Expr<int> rounds) {
    return for_loop(0, rounds, std::tuple{xs, ys, xs, ys, xs}, [](auto, auto state) {
      const auto [a, b, c, d, e] = state;
      return std::tuple{b, a, c + 1, c, e};
    });
  });
  const Array<int> xs{1, 2};
  const Array<int> ys{7};
  CHECK(compare(f(xs, ys, 1), {ys, xs, Array<int>{2, 3}, xs, xs}));
  CHECK(compare(f(xs, ys, 4), {xs, ys, Array<int>{5, 6}, Array<int>{4, 5}, xs}));
}

TEST_CASE("extents may grow, shrink and swap between rounds", "[control]") {
  const auto grown = for_loop(0, 13, Array<int>{0}, [](auto, auto u) { return concatenate(u, u + 1); });
  CHECK(gives(grown, tabulate(8192, [](int64_t i) { return std::popcount(static_cast<uint64_t>(i)); })));

  const auto add_pairs = [](auto u) { return sum(reshape(u, {u.size() / 2, 2}), Axis{1}); };
  CHECK(gives(while_loop(
                  iota(4096), [](auto u) { return u.size() > 1; }, add_pairs),
              {4096 * 4095 / 2}));

  const Array<int, 2> matrix({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(gives(for_loop(0, 3, matrix, [](auto, auto u) { return transpose(u); }), {{1, 4}, {2, 5}, {3, 6}}));
}

TEST_CASE("a while loop tests first, on values that the device computed", "[control]") {
  const auto f = context().compile([](ArrayExpr<float> xs) {
    return while_loop(
        std::tuple{0, xs}, [](auto state) { return sum(get<1>(state)) < 100; },
        [](auto state) {
          return std::tuple{get<0>(state) + 1, get<1>(state) * 2};
        });
  });
  CHECK(compare(f({1, 2, 3}), {5, Array<float>{32, 64, 96}}));
  CHECK(compare(f({100}), {0, Array<float>{100}}));
}

TEST_CASE("a loop with a scalar state may hold array operations", "[control]") {
  const Array<int> xs{1, 2, 3};
  const auto body = [&](auto i, auto total) { return total + sum(slice(xs, Range{0, i + 1}) * total); };
  CHECK(gives(for_loop(0, 3, int64_t{1}, body), 1 * 2 * 4 * 7));
}

TEST_CASE("array loops nest, with branches and collectives inside", "[control]") {
  const Array<int> step{1, 0, 0};
  const auto inner = [&](auto j, auto u) {
    return cond(
        j % 2 == 0, [&] { return inclusive_scan(u, std::plus<>{}); }, [&] { return u + step; });
  };
  const auto outer = [&](auto i, auto u) { return for_loop(0, i + 1, u, inner); };
  // A scan, then a scan and a step: [1 1 1], [1 2 3], [1 3 6], [2 3 6].
  CHECK(gives(for_loop(0, 2, Array<int>{1, 1, 1}, outer), {2, 3, 6}));
}

TEST_CASE("a loop that scatters into its state leaves the initial array alone", "[control]") {
  const auto initial = inclusive_scan(Array<int>{1, 1, 1, 1}, std::plus<>{});
  const auto tripled =
      for_loop(0, 3, initial, [](auto i, auto u) { return scatter(u, fill(1, i + 1), fill(1, u(i) * 3)); });
  CHECK(gives(std::tuple{tripled, initial}, {Array<int>{1, 3, 9, 27}, Array<int>{1, 2, 3, 4}}));
}

TEST_CASE("the branches of a cond may give different extents, beside scalars", "[control]") {
  const auto f = context().compile([](ArrayExpr<int> xs) {
    return cond(
        any(xs < 0),
        [&] {
          return std::tuple{concatenate(xs, -xs), min(xs)};
        },
        [&] {
          return std::tuple{xs, 0};
        });
  });
  CHECK(compare(f({1, -2}), {Array<int>{1, -2, -1, 2}, -2}));
  CHECK(compare(f({1, 2}), {Array<int>{1, 2}, 0}));
}

TEST_CASE("the branch not taken, and the body of a loop with no rounds, cannot fail", "[control]") {
  const auto least = context().compile([](ArrayExpr<int> xs) {
    return cond(
        xs.size() > 0, [&] { return min(xs); }, [] { return -1; });
  });
  CHECK(least({4, 3}) == 3);
  CHECK(least({}) == -1);

  const auto added = context().compile([](ArrayExpr<int> xs, ArrayExpr<int> ys) {
    return cond(
        xs.size() == ys.size(), [&] { return xs + ys; }, [&] { return xs; });
  });
  CHECK(compare(added({1, 2}, {10, 20}), {11, 22}));
  CHECK(compare(added({1, 2}, {10}), {1, 2}));

  const auto looped = context().compile([](ArrayExpr<int> xs, ArrayExpr<int> ys) {
    return for_loop(0, ys.size(), xs, [&](auto, auto u) { return u + max(ys) + ys(0); });
  });
  CHECK(compare(looped({1}, {5}), {11}));
  CHECK(compare(looped({1}, {}), {1}));
}

}  // namespace
}  // namespace keel::test
