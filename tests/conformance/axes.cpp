// Operations along several axes, along segments of any axis, and on whole slices.
#include <cmath>

#include "support/checks.hpp"

namespace keel::test {
namespace {

int element(int64_t a, int64_t b, int64_t c) { return noise_below(100, (a * 64 + b) * 64 + c); }

/// Joins numbers as their digits in base 3, with the power of 3 beside them. It does not commute.
const auto digits = [](auto x, auto y) { return std::pair{get<0>(x) * get<1>(y) + get<0>(y), get<1>(x) * get<1>(y)}; };

uint32_t digits_of(const std::vector<int>& line) {
  uint32_t total = 0;
  for (const int x : line) total = total * 3 + static_cast<uint32_t>(x);
  return total;
}

template <class A>
auto as_digits(const A& xs) {
  return map(xs, [](auto x) { return std::pair{cast<uint32_t>(x), 3U}; });
}

TEST_CASE("a fold over several axes goes in row-major order", "[axes]") {
  for (const auto& [a, b, c] : {Shape<3>{1, 1, 1}, {3, 0, 2}, {5, 7, 3}, {41, 3, 37}}) {
    const auto xs = tabulate(Shape<3>{a, b, c}, element);
    const auto outer = [&, a = a, c = c](int64_t j) {
      return values_of(a * c, [&](int64_t i) { return element(i / c, j, i % c); });
    };
    CHECK(gives(get<0>(unzip(fold(as_digits(xs), Axes{2, 0}, digits))),
                tabulate(b, [&](int64_t j) { return digits_of(outer(j)); })));
    CHECK(gives(argmax(xs, Axes{0, -1}), tabulate(b, [&](int64_t j) {
                  const std::vector<int> line = outer(j);
                  return int64_t{std::ranges::max_element(line) - line.begin()};
                })));
    CHECK(gives(sum(xs, Axes{0, 1}), context().run(sum(sum(xs, Axis{0}), Axis{0}))));
    CHECK(gives(mean(xs, Axes{1, 2}), context().run(mean(reshape(xs, {a, b * c}), Axis{1}))));
    CHECK(gives(sum(xs, Axes{0, 1, 2}), context().run(sum(xs))));
    CHECK(gives(generate(2,
                         [&](auto i) {
                           return sum(sum(xs * cast<int>(i), Axes{0, 2}));
                         }),
                {0, context().run(sum(xs))}));
  }
  const auto four = by_position(Shape<4>{3, 4, 5, 6}, [](int64_t i) { return noise_below(100, i); });
  CHECK(gives(sum(four, Axes{1, 2}), context().run(sum(sum(four, Axis{1}), Axis{1}))));
  CHECK(gives(max(four, Axes{0, 2}), context().run(max(max(four, Axis{2}), Axis{0}))));
  CHECK_FAILS_HERE(UsageError, sum(four, Axes{1, -3}));
  CHECK_FAILS_HERE(UsageError, sum(four, Axes{1, 4}));
}

TEST_CASE("segments cut any axis", "[axes]") {
  const std::vector<int64_t> offsets{0, 0, 3, 4, 4, 61};
  const auto segments = Segments::from_offsets(Array<int64_t>(offsets)).along(Axis{1});
  const auto xs = tabulate(Shape<3>{2, 61, 5}, element);
  const auto part = [&](int64_t a, int64_t begin, int64_t end, int64_t c) {
    return digits_of(values_of(end - begin, [&](int64_t i) { return element(a, begin + i, c); }));
  };
  const auto totals =
      tabulate(Shape<3>{2, 5, 5}, [&](auto a, auto s, auto c) { return part(a, offsets[s], offsets[s + 1], c); });
  CHECK(gives(get<0>(unzip(fold(as_digits(xs), segments, std::pair{0U, 1U}, digits))), totals));
  const auto [before, all] = exclusive_scan_total(as_digits(xs), segments, std::pair{0U, 1U}, digits);
  CHECK(gives(get<0>(unzip(all)), totals));
  CHECK(gives(get<0>(unzip(before)), tabulate(xs.shape(), [&](auto a, auto b, auto c) {
                return part(a, *(std::ranges::upper_bound(offsets, b) - 1), b, c);
              })));
  const auto last = [](const auto& ys) { return transpose(ys, {0, 2, 1}); };
  CHECK(gives(mean(xs, segments), context().run(last(mean(last(xs), segments.along(Axis{-1}))))));
  CHECK_FAILS_HERE(ShapeError, min(xs, segments));
  CHECK_FAILS_HERE(ShapeError, sum(xs, segments.along(Axis{0})));
}

TEST_CASE("gather and filter take whole slices", "[axes]") {
  const auto xs = tabulate(Shape<3>{4, 7, 5}, element);
  const std::vector<int> chosen{3, 0, 3, 1};
  CHECK(gives(gather(xs, Array<int>(chosen), Axis{0}),
              tabulate(Shape<3>{4, 7, 5}, [&](auto a, auto b, auto c) { return element(chosen[a], b, c); })));
  CHECK(gives(gather(xs, Array<int>(chosen), Axis{-1}),
              tabulate(Shape<3>{4, 7, 4}, [&](auto a, auto b, auto c) { return element(a, b, chosen[c]); })));
  CHECK(gives(filter(xs, iota(7) % 3 == 1, Axis{1}),
              tabulate(Shape<3>{4, 2, 5}, [](auto a, auto b, auto c) { return element(a, 3 * b + 1, c); })));
  CHECK(context().run(filter(xs, iota(4) < 0, Axis{0})).shape() == Shape<3>{0, 7, 5});
  CHECK_FAILS_HERE(IndexError, gather(xs, Array<int>{0, 4}, Axis{0}));
  CHECK_FAILS_HERE(IndexError, gather(xs, Array<int>{-1}, Axis{1}));
  CHECK_FAILS_HERE(ShapeError, filter(xs, iota(4) < 2, Axis{1}));
}

TEST_CASE("a scatter writes whole slices, and one wins a collision", "[axes]") {
  const auto into = tabulate(Shape<2>{3, 4}, [](auto i, auto j) { return static_cast<int>(10 * i + j); });
  const Array<int64_t> targets{2, skip, 0, 2};
  const Array<int, 2> rows{{1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3}, {4, 4, 4, 4}};
  const Array<int, 2> added{{3, 4, 5, 6}, {10, 11, 12, 13}, {25, 26, 27, 28}};
  CHECK(gives(scatter(into, targets, rows, Axis{0}, std::plus<>{}), added));
  CHECK(gives(transpose(scatter(transpose(into), targets, transpose(rows), Axis{1}, std::plus<>{})), added));
  CHECK(gives(scatter(into, Array<int>{1}, 7, Axis{1}), {{0, 7, 2, 3}, {10, 7, 12, 13}, {20, 7, 22, 23}}));

  const int64_t n = 3001;
  const auto winners =
      context().run(scatter(fill({2, 300}, -1), iota(n) % 2, replicate(cast<int>(iota(n)), Axis{1}, 300), Axis{0}));
  CHECK(gives(min(winners, Axis{1}), context().run(max(winners, Axis{1}))));
  CHECK(gives(min(winners, Axis{1}) % 2, {0, 1}));
  CHECK_FAILS_HERE(IndexError, scatter(into, Array<int>{3}, 7, Axis{0}));
  CHECK_FAILS_HERE(ShapeError, scatter(into, targets, rows, Axis{1}));
}

TEST_CASE("a range with a negative step goes down", "[axes]") {
  const Array<int> xs{0, 1, 2, 3, 4, 5};
  CHECK(gives(slice(xs, Range{5, -1, -1}), {5, 4, 3, 2, 1, 0}));
  CHECK(gives(slice(xs, Range{4, 0, -3}), {4, 1}));
  CHECK(gives(slice(xs, Range{4, 1, std::numeric_limits<int64_t>::min()}), {4}));
  CHECK(context().run(slice(xs, Range{-1, -1, -1})).size() == 0);
  CHECK(gives(update(xs, Range{5, 0, -2}, Array<int>{7, 8, 9}), {0, 9, 2, 8, 4, 7}));
  CHECK(gives(generate(2, [&](auto i) { return dot(update(xs, Range{i + 3, -1, -2}, 0), xs); }), {45, 35}));
  CHECK_FAILS_HERE(IndexError, slice(xs, Range{6, 0, -1}));
  CHECK_FAILS_HERE(IndexError, slice(xs, Range{3, -2, -1}));
  CHECK_FAILS_HERE(IndexError, slice(xs, Range{1, 3, -1}));
}

TEST_CASE("a boundary may have a rule for each axis, in a stencil, pad or sample", "[axes]") {
  const auto rules = Boundary::per_axis(Boundary::constant(-1), Boundary::wrap, Boundary::constant(-2));
  for (const Shape<3> shape : {Shape<3>{1, 1, 1}, {5, 4, 37}}) {
    const auto xs = tabulate(shape, element);
    const auto at = [&](int64_t a, int64_t b, int64_t c) {
      return a < 0 || a >= shape[0] ? -1 : c < 0 || c >= shape[2] ? -2 : element(a, (b + 8 * shape[1]) % shape[1], c);
    };
    const auto padded = tabulate(Shape<3>{shape[0] + 2, shape[1] + 5, shape[2] + 3},
                                 [&](auto a, auto b, auto c) { return at(a - 1, b - 3, c - 2); });
    CHECK(gives(pad(xs, {1, 3, 2}, {1, 2, 1}, rules), padded));
    CHECK(
        gives(generate(padded.shape(), [&](auto a, auto b, auto c) { return sample(xs, rules, a - 1, b - 3, c - 2); }),
              padded));
    CHECK(gives(
        stencil(xs, rules, [](auto near) { return near(-1, 1, 1) * 128 + near(1, -2, 0); }),
        tabulate(shape, [&](auto a, auto b, auto c) { return at(a - 1, b + 1, c + 1) * 128 + at(a + 1, b - 2, c); })));
  }
  const Array<int> row{1, 2, 3}, none(std::vector<int>{});
  CHECK(gives(map(Array<int>{-4, -1, 1, 3, 1001},
                  [&](auto i) { return sample(row, Boundary::mirror, i) * 10 + sample(row, Boundary::clamp, i); }),
              {11, 21, 22, 23, 23}));
  CHECK(gives(sample(row, Boundary::function([](auto i) { return cast<int>(i); }), 9), 9));
  CHECK(gives(sample(none, Boundary::constant(7), 0), 7));
  CHECK_FAILS_HERE(IndexError, sample(none, Boundary::wrap, 0));
  CHECK_FAILS_HERE(UsageError, pad(row, 1, 1, rules));
}

TEST_CASE("rolling folds each window in order", "[axes]") {
  for (const auto& [n, window] : {std::pair{0, 1}, {1, 1}, {5, 6}, {5, 5}, {7, 1}, {101, 2}, {101, 13}, {1009, 300}}) {
    CAPTURE(n, window);
    const auto xs = tabulate(Shape<2>{n, 3}, [](auto i, auto j) { return element(0, i, j); });
    const auto expected = tabulate(Shape<2>{std::max(n - window + 1, 0), 3}, [&, window = window](auto i, auto j) {
      return digits_of(values_of(window, [&](int64_t k) { return element(0, i + k, j); }));
    });
    CHECK(gives(get<0>(unzip(rolling(as_digits(xs), window, Axis{0}, digits))), expected));
    CHECK(gives(transpose(get<0>(unzip(rolling(as_digits(transpose(xs)), window, digits)))), expected));
  }
  CHECK(context().run(rolling(iota(3), int64_t{1} << 62, std::plus<>{})).size() == 0);
  CHECK_FAILS_HERE(ShapeError, rolling(iota(3), 0, std::plus<>{}));
}

TEST_CASE("cumsum adds in the type of sum, and counts bools", "[axes]") {
  CHECK(gives(cumsum(Array<int8_t>{100, 100, 100}), {100, 200, 300}));
  CHECK(gives(cumsum(Array<bool>{true, false, true}), {1, 1, 2}));
  CHECK(gives(cumsum(Array<float, 2>{{1, 2}, {3, 4}}, Axis{0}), {{1, 2}, {4, 6}}));
  CHECK(gives(cumsum(Array<half>{half(2048.0F), half(1.0F), half(5.0F)}, Segments::from_lengths(Array<int>{2, 1})),
              {2048, 2049, 5}));
}

TEST_CASE("logsumexp and softmax do not overflow", "[axes]") {
  for (const int64_t n : {1, 7, 1009}) {
    const auto score = [](int64_t i, int64_t j) {
      return static_cast<float>(element(0, i, j)) / 8 + static_cast<float>(j - 1) * 1000;
    };
    const auto xs = tabulate(Shape<2>{n, 3}, score);
    const auto totals = values_of(3, [&](int64_t j) {
      double total = 0;
      for (int64_t i = 0; i < n; ++i) total += std::exp(element(0, i, j) / 8.0);
      return total;
    });
    CHECK(gives(
        logsumexp(xs, Axis{0}),
        tabulate(
            3, [&](int64_t j) { return static_cast<float>(std::log(totals[j]) + static_cast<double>(j - 1) * 1000); }),
        {.relative = 1e-6}));
    const auto shares = tabulate(
        xs.shape(), [&](auto i, auto j) { return static_cast<float>(std::exp(element(0, i, j) / 8.0) / totals[j]); });
    CHECK(gives(softmax(xs, Axis{0}), shares, {.relative = 1e-5}));
    CHECK(gives(transpose(softmax(transpose(xs))), shares, {.relative = 1e-5}));
  }
  const Array<float> special{-infinity, -infinity, infinity, infinity, 1, not_a_number, 1, -infinity};
  CHECK(gives(logsumexp(special, Segments::from_lengths(Array<int>{0, 2, 3, 1, 2})),
              {-infinity, -infinity, infinity, not_a_number, 1}));
  CHECK(gives(softmax(Array<int>{5, 5}), {0.5, 0.5}));
  CHECK(gives(softmax(Array<half>{half(0.0F), half(-infinity)}), {half(1.0F), half(0.0F)}));
  CHECK(context().run(softmax(fill({3, 0}, 1.0F))).shape() == Shape<2>{3, 0});
}

TEST_CASE("a narrow result may come from wide numbers that repeat along an axis", "[axes]") {
  const auto wide = tabulate(16, [](int64_t j) { return j << 40; });
  const auto rows = tabulate(3, [](int64_t i) { return i << 42; });
  CHECK(gives(replicate(wide, Axis{0}, 3) < replicate(rows, Axis{1}, 16),
              tabulate(Shape<2>{3, 16}, [](int64_t i, int64_t j) { return j < 4 * i; })));
}

TEST_CASE("in a deterministic context the last slice of a vector wins", "[axes]") {
  const auto f = make_context({.deterministic = true})
                     .compile([](ArrayExpr<int> into, ArrayExpr<int> targets, ArrayExpr<int> values) {
                       return scatter(into, targets, values, Axis{0});
                     });
  CHECK(compare(f(Array<int>{7, 7, 7}, Array<int>{2, 0, 2}, Array<int>{1, 2, 3}), Array<int>{2, 7, 3}));
}

}  // namespace
}  // namespace keel::test
