// The named folds: sum, product, min, max, mean, variance, all, any, count, argmin, argmax and dot.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/checks.hpp"
#include "support/lines.hpp"

namespace keel::test {
namespace {

/// Odd, so that a product never wraps to zero, and from a small range, so that the extremes tie.
int odd_at(int64_t i) { return 2 * noise_below(500, i) - 499; }

using Counts = std::array<int64_t, 9>;

template <class A, class... Where>
auto all_counts(const A& xs, const Where&... where) {
  return std::array{sum(xs, where...),
                    product(xs, where...),
                    count(xs > 0, where...),
                    cast<int64_t>(all(xs > -499, where...)),
                    cast<int64_t>(any(xs == 499, where...)),
                    cast<int64_t>(min(xs, where...)),
                    cast<int64_t>(max(xs, where...)),
                    argmin(xs, where...),
                    argmax(xs, where...)};
}

template <class A, class Where>
auto zipped_counts(const A& xs, const Where& where) {
  const auto pack = [](auto... x) { return std::array{x...}; };
  return std::apply([&](const auto&... arrays) { return map(arrays..., pack); }, all_counts(xs, where));
}

Counts expected_counts(const Line<int>& xs) {
  const auto low = std::ranges::min_element(xs);
  const auto high = std::ranges::max_element(xs);
  return {std::accumulate(xs.begin(), xs.end(), int64_t{0}),
          static_cast<int64_t>(std::accumulate(xs.begin(), xs.end(), uint64_t{1}, std::multiplies<>{})),
          std::ranges::count_if(xs, [](int x) { return x > 0; }),
          *low > -499,
          *high == 499,
          *low,
          *high,
          low - xs.begin(),
          high - xs.begin()};
}

std::tuple<double, double> expected_moments(const Line<int>& xs) {
  const auto n = static_cast<double>(xs.size());
  const double average = std::accumulate(xs.begin(), xs.end(), 0.0) / n;
  double squares = 0;
  for (const int x : xs) squares += (x - average) * (x - average);
  return {average, squares / n};
}

constexpr Tolerance double_rounding{.relative = 1e-10, .absolute = 1e-10};

TEST_CASE("the named reductions of a whole array match plain C++ at every length", "[reduction]") {
  const auto counts = context().compile([](ArrayExpr<int> xs) { return all_counts(xs); });
  const auto moments = context().compile([](ArrayExpr<int> xs) { return std::tuple{mean(xs), variance(xs)}; });
  for (const int64_t n : lengths()) {
    CAPTURE(n);
    const auto values = values_of(n, odd_at);
    if (n > 0) CHECK(compare(counts(Array(values)), expected_counts(values)));
    CHECK(compare(moments(Array(values)), expected_moments(values), double_rounding));
  }
}

TEST_CASE("the named reductions along an axis match plain C++ in every shape", "[reduction]") {
  const Axis axis{GENERATE(0, 1)};
  const auto counts = context().compile([&](ArrayExpr<int, 2> xs) { return zipped_counts(xs, axis); });
  const auto moments = context().compile([&](ArrayExpr<int, 2> xs) { return zip(mean(xs, axis), variance(xs, axis)); });
  for (const Shape<2>& shape : matrix_shapes()) {
    CAPTURE(axis.index, shape);
    const auto xs = by_position(shape, odd_at);
    if (shape[axis.index] > 0) CHECK(compare(counts(xs), per_line(xs, axis.index, expected_counts)));
    CHECK(compare(moments(xs), per_line(xs, axis.index, expected_moments), double_rounding));
  }
}

TEST_CASE("the named reductions over segments match plain C++", "[reduction]") {
  const auto counts = context().compile(
      [](ArrayExpr<int> xs, ArrayExpr<int> offsets) { return zipped_counts(xs, Segments::from_offsets(offsets)); });
  const auto moments = context().compile([](ArrayExpr<int> xs, ArrayExpr<int> offsets) {
    const auto segments = Segments::from_offsets(offsets);
    return zip(mean(xs, segments), variance(xs, segments));
  });
  for (std::vector<int> cut : segment_lengths()) {
    CAPTURE(cut.size(), total(cut));
    const auto xs = tabulate(total(cut), odd_at);
    CHECK(compare(moments(xs, offsets_of<int>(cut)),
                  per_line(segments_of(xs, cut), Shape<1>{std::ssize(cut)}, expected_moments), double_rounding));
    std::erase(cut, 0);
    CHECK(compare(counts(xs, offsets_of<int>(cut)),
                  per_line(segments_of(xs, cut), Shape<1>{std::ssize(cut)}, expected_counts)));
  }
}

TEMPLATE_TEST_CASE("sum, min and max of a stored array are right under each strategy", "[reduction]", uint8_t, int32_t,
                   int64_t, float, double) {
  using T = TestType;
  for (const Strategy& strategy : strategies("fold")) {
    const auto add = strategy.context.compile([](ArrayExpr<T> xs) { return sum(xs); });
    const auto least = strategy.context.compile([](ArrayExpr<T> xs) { return min(xs); });
    const auto greatest = strategy.context.compile([](ArrayExpr<T> xs) { return max(xs); });
    for (const int64_t n : lengths()) {
      CAPTURE(strategy.name, n);
      // Small enough that every partial sum is exact in a float. The extremes stand at the two ends.
      const auto values = values_of(n, [&](int64_t i) { return T(i == 0 ? 99 : i == n - 1 ? 1 : 2 + i % 31); });
      const Array<T> xs(values);
      CHECK(static_cast<double>(add(xs)) == std::accumulate(values.begin(), values.end(), 0.0));
      if (n > 0) CHECK(compare(std::tuple{least(xs), greatest(xs)}, {values.back(), values.front()}));
    }
  }
}

TEST_CASE("min and max have no false identity, let NaN win, and put -0 below +0", "[reduction]") {
  const auto one_among = [](float one, float others) {
    return tabulate(5000, [=](int64_t i) { return i == 3333 ? one : others; });
  };
  for (const Strategy& strategy : strategies("fold")) {
    CAPTURE(strategy.name);
    const auto least = strategy.context.compile([](ArrayExpr<float> xs) { return min(xs); });
    const auto greatest = strategy.context.compile([](ArrayExpr<float> xs) { return max(xs); });
    CHECK(least({infinity, infinity}) == infinity);
    CHECK(greatest({-infinity}) == -infinity);
    CHECK(std::isnan(least(one_among(not_a_number, -infinity))));
    CHECK(std::isnan(greatest(one_among(not_a_number, infinity))));
    CHECK(compare(least(one_among(-0.0F, 0)), -0.0F));
    CHECK(compare(greatest(one_among(0, -0.0F)), 0.0F));
  }
}

TEST_CASE("argmin and argmax give the first best position, and NaN is best", "[reduction]") {
  const auto f = context().compile([](ArrayExpr<float> xs) { return std::pair{argmin(xs), argmax(xs)}; });
  CHECK(compare(f({-infinity}), {0, 0}));
  CHECK(compare(f({infinity, infinity}), {0, 0}));
  CHECK(compare(f({2, 1, 3, 1, 3}), {1, 2}));
  CHECK(compare(f({-infinity, infinity, not_a_number, not_a_number}), {2, 2}));
  CHECK(compare(f(tabulate(20'001, [](int64_t i) { return i % 5000 == 4999 ? not_a_number : 1; })), {4999, 4999}));
}

TEST_CASE("reductions of nothing give their neutral values", "[reduction]") {
  const Array<float> none;
  CHECK(gives(std::tuple{sum(none), product(none), mean(none), all(none > 0), any(none > 0), count(none > 0)},
              {0, 1, not_a_number, true, false, 0}));
  CHECK(gives(sum(Array<int, 2>({0, 1}, {}), Axis{1}), {}));
  CHECK(gives(sum(Array<int, 2>({3, 0}, {}), Axis{1}), {0, 0, 0}));
}

TEST_CASE("with no rows there is no empty row for min to refuse", "[reduction]") {
  CHECK(gives(min(Array<int, 2>({0, 3}, {}), Axis{1}), {}));
  CHECK(gives(min(Array<int, 2>({0, 0}, {}), Axis{1}), {}));
}

TEST_CASE("sums and products of integers are 64-bit, and their mean is double", "[reduction]") {
  const Array<uint32_t> large{4'000'000'000, 4'000'000'001};
  CHECK(gives(std::tuple{sum(large), product(large), mean(large)},
              {8'000'000'001, 16'000'000'004'000'000'000U, 4'000'000'000.5}));
  for (const Strategy& strategy : strategies("fold")) {
    CAPTURE(strategy.name);
    CHECK(strategy.context.run(sum(Array<int>{INT32_MIN, INT32_MIN})) == -4'294'967'296);
  }
}

TEST_CASE("variance is stable beside a large mean", "[reduction]") {
  const auto xs = tabulate(20'000, [](int64_t i) { return i % 2 == 0 ? 9999.0F : 10'001.0F; });
  CHECK(gives(variance(xs), 1.0F, {.relative = 1e-2}));
}

TEST_CASE("dot is the sum of products", "[reduction]") {
  CHECK(gives(dot(Array<float>{1, 2, 3}, Array<float>{4, 5, 6}), 32.0F));
}

TEST_CASE("there may be more rows or columns than a grid has blocks", "[reduction]") {
  const Array<int64_t> fours(std::vector<int64_t>(70'000, 4));
  const std::vector<int> ones(280'000, 1);
  CHECK(gives(sum(Array<int, 2>({70'000, 4}, ones), Axis{1}), fours));
  CHECK(gives(sum(Array<int, 2>({4, 70'000}, ones), Axis{0}), fours));
  CHECK(gives(flatten(sum(Array<int, 3>({70'000, 2, 2}, ones), Axis{1})), Array(std::vector<int64_t>(140'000, 2))));
}

}  // namespace
}  // namespace keel::test
