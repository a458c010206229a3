// Replacing slices, and that writing in place never shows.
#include <algorithm>

#include "support/checks.hpp"

namespace keel::test {
namespace {

TEST_CASE("update replaces a slice by an array or a scalar, and leaves its operand as it was", "[update]") {
  const Array<int, 2> xs({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(gives(update(xs, 1, Range{}, Array{7, 8, 9}), {{1, 2, 3}, {7, 8, 9}}));
  CHECK(gives(update(xs, Range{}, Range{0, 3, 2}, 0), {{0, 2, 0}, {0, 5, 0}}));
  CHECK(gives(update(xs, 0, argmax(slice(xs, 1, Range{})), max(xs)), {{1, 2, 6}, {4, 5, 6}}));
  CHECK(gives(update(zip(Array{1, 2}, Array{0.5, 1.5}), 0, std::tuple{7, 2}), {{7, 2}, {2, 1.5}}));
  CHECK(compare(xs, {{1, 2, 3}, {4, 5, 6}}));
}

TEST_CASE("update works at every length", "[update]") {
  const auto f = context().compile([](ArrayExpr<int64_t> xs, Expr<int64_t> begin) {
    return update(xs, Range{begin, xs.size()}, -iota(xs.size() - begin));
  });
  for (const int64_t n : lengths()) {
    for (const int64_t begin : {int64_t{0}, n / 3, n}) {
      CAPTURE(n, begin);
      CHECK(compare(f(tabulate(n, [](int64_t i) { return i; }), begin),
                    tabulate(n, [&](int64_t i) { return i < begin ? i : begin - i; })));
    }
  }
}

TEST_CASE("update refuses a slice outside the array, and values of another shape", "[update][error]") {
  const Array<int> xs{1, 2, 3};
  CHECK_FAILS_HERE(IndexError, update(xs, 3, 0));
  CHECK_FAILS_HERE(IndexError, update(xs, Range{2, 4}, 0));
  CHECK_FAILS_HERE(ShapeError, update(xs, Range{0, 2}, xs));
}

TEST_CASE("values that read the array being updated see it as it was", "[update]") {
  constexpr int64_t n = 20'000;
  const auto shift = [](auto, auto xs) { return update(xs, Range{1, xs.size()}, slice(xs, Range{0, xs.size() - 1})); };
  CHECK(gives(for_loop(0, 5, iota(n), shift), tabulate(n, [](int64_t i) { return std::max<int64_t>(i - 5, 0); })));
  const auto mirror = [](auto, auto xs) { return scatter(xs, reverse(iota(xs.size())), xs + 1); };
  CHECK(gives(for_loop(0, 3, iota(n), mirror), tabulate(n, [](int64_t i) { return n - 1 - i + 3; })));
}

TEST_CASE("other readers of a loop's state see it as it was", "[update]") {
  const auto swap = [](auto i, auto state) {
    const auto& [a, b, seen] = state;
    return std::tuple{update(a, i, b(i)), update(b, i, a(i)), seen * 10 + a(i)};
  };
  CHECK(gives(for_loop(0, 2, std::tuple{iota(3) + 1, iota(3) + 7, int64_t{0}}, swap), {{7, 8, 3}, {1, 2, 9}, 12}));
  const auto change = [](auto i, auto xs) { return update(xs, i, 10) - xs; };
  CHECK(gives(for_loop(0, 2, iota(3), change), {0, 10, 0}));
}

TEST_CASE("zipped states of equal or different lengths are updated as one", "[update]") {
  const auto f = context().compile([](ArrayExpr<int> xs, ArrayExpr<int> ys) {
    return for_loop(0, 2, std::tuple{xs, ys}, [](auto i, auto state) {
      const auto& [a, b] = state;
      return unzip(update(zip(a, b), i, std::tuple{b(i), a(i)}));
    });
  });
  const Array<int> xs{1, 2, 3};
  CHECK(compare(f(xs, {4, 5, 6}), {{4, 5, 3}, {1, 2, 6}}));
  CHECK(compare(f(xs, {4, 5}), {{4, 5}, {1, 2}}));
  CHECK(compare(xs, {1, 2, 3}));
}

TEST_CASE("an update on one side of a branch spares an array that is needed later", "[update]") {
  const auto f = context().compile([](ArrayExpr<int> xs, Expr<bool> wanted) {
    auto ys = inclusive_scan(xs, std::plus<>{});
    return std::tuple{cond(
                          wanted, [&] { return update(ys, 0, 9); }, [&] { return ys; }),
                      reverse(ys)};
  });
  CHECK(compare(f({1, 2}, true), {{9, 3}, {3, 1}}));
  CHECK(compare(f({1, 2}, false), {{1, 3}, {3, 1}}));
}

TEST_CASE("a wavefront fills a table", "[update]") {
  const auto paths = context().compile([](Expr<int64_t> n) {
    const auto diagonal = [&](auto d, auto table) {
      const auto first = max(d - n + 1, 1);
      const auto cells = generate(min(d, n) - first, [&](auto k) { return std::pair{first + k, d - first - k}; });
      return scatter(table, cells, map(cells, [&](auto cell) {
                       const auto [i, j] = cell;
                       return table(i - 1, j) + table(i, j - 1);
                     }));
    };
    return for_loop(2, 2 * n - 1, fill({n, n}, int64_t{1}), diagonal)(n - 1, n - 1);
  });
  CHECK(paths(21) == 137'846'528'820);  // 40 choose 20.
}

TEST_CASE("update replaces millions of elements", "[update][large]") {
  constexpr int64_t n = 3000;
  const auto table = update(fill({n, n}, 1), Range{1, n}, Range{0, n, 2}, 3);
  CHECK(gives(sum(table), n * n + (n - 1) * n));
}

}  // namespace
}  // namespace keel::test
