// Sorts in any direction, and selection by rank, beside the standard library's sort.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "support/checks.hpp"

namespace keel::test {
namespace {

template <class T>
bool is_less(T a, T b) {
  return a < b || (std::isnan(static_cast<double>(b)) && !std::isnan(static_cast<double>(a)));
}

template <class T>
std::vector<int64_t> order_of(const std::vector<T>& line, Order order) {
  std::vector<int64_t> positions(line.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, [&](int64_t i, int64_t j) {
    return order == Order::ascending ? is_less(line[i], line[j]) : is_less(line[j], line[i]);
  });
  return positions;
}

/// With many ties, both zeros, infinities and NaN.
float awkward(int64_t i) {
  const std::array special{not_a_number, -not_a_number, infinity, -infinity, 0.0F, -0.0F};
  return noise_below(50, i) == 0 ? special[noise_below(6, i + 1)] : static_cast<float>(noise_below(41, i + 2) - 20) / 4;
}

template <class T>
double quantile_of(std::vector<T> line, double q) {
  std::ranges::sort(line, is_less<T>);
  if (line.empty() || std::isnan(static_cast<double>(line.back()))) return NAN;
  const double place = q * static_cast<double>(line.size() - 1), share = place - std::floor(place);
  const auto low = static_cast<double>(line[static_cast<std::size_t>(place)]);
  return share == 0 ? low : low * (1 - share) + static_cast<double>(line[static_cast<std::size_t>(place) + 1]) * share;
}

TEST_CASE("a sort goes along any axis, in either order, and is stable", "[sort]") {
  for (const Shape<2> shape : {Shape<2>{0, 3}, {1, 1}, {7, 3}, {131, 5}}) {
    const auto xs = by_position(shape, awkward);
    const auto values = xs.to_vector();
    for (const Order order : {Order::ascending, Order::descending}) {
      const auto from = values_of(shape[1], [&](int64_t j) {
        return order_of(values_of(shape[0], [&](int64_t i) { return values[i * shape[1] + j]; }), order);
      });
      const auto positions = tabulate(shape, [&](auto i, auto j) { return from[j][i]; });
      const auto sorted = tabulate(shape, [&](auto i, auto j) { return values[from[j][i] * shape[1] + j]; });
      CHECK(gives(argsort(xs, Axis{0}, order), positions));
      CHECK(gives(sort(xs, Axis{0}, order), sorted));
      CHECK(
          gives(sort_by_key(xs, tabulate(shape, [](auto i, auto) { return i; }), Axis{0}, order), {sorted, positions}));
      CHECK(gives(transpose(sort(transpose(xs), order)), sorted));
    }
  }
}

TEST_CASE("a sort within segments counts positions from the start of each", "[sort]") {
  for (const std::vector<int>& lengths : {std::vector<int>{}, {0, 0}, {1}, {0, 3, 0, 0, 97, 1, 400, 0}}) {
    const auto segments = Segments::from_lengths(Array<int>(lengths));
    const auto values = values_of(std::reduce(lengths.begin(), lengths.end()), awkward);
    for (const Order order : {Order::ascending, Order::descending}) {
      std::vector<int64_t> positions;
      std::vector<float> sorted;
      for (const int length : lengths) {
        const auto begin = values.begin() + std::ssize(sorted);
        for (const int64_t i : order_of(std::vector(begin, begin + length), order))
          positions.push_back(i), sorted.push_back(begin[i]);
      }
      const Array<float> xs(values);
      CHECK(gives(argsort(xs, segments, order), Array<int64_t>(positions)));
      CHECK(gives(sort(replicate(xs, Axis{1}, 2), segments.along(Axis{0}), order),
                  context().run(replicate(Array<float>(sorted), Axis{1}, 2))));
    }
  }
  CHECK_FAILS_HERE(ShapeError, sort(Array<int>{3, 1, 2}, Segments::from_offsets(Array<int>{0, 2})));
  CHECK_FAILS_HERE(ShapeError, sort(Array<int>{3, 1, 2}, Segments::from_offsets(Array<int>{0, 2, 1, 3})));
}

template <class T>
void check_top(const std::vector<T>& values, int64_t k) {
  CAPTURE(values.size(), k);
  const std::vector<int64_t> order = order_of(values, Order::descending);
  CHECK(gives(top_k(Array<T>(values), k), {tabulate(k, [&](int64_t i) { return values[order[i]]; }),
                                           tabulate(k, [&](int64_t i) { return order[i]; })}));
}

TEST_CASE("top_k begins a stable descending sort", "[sort]") {
  for (const auto& [n, k] : {std::pair{0, 0},
                             {1, 0},
                             {1, 1},
                             {17, 1},
                             {17, 17},
                             {1009, 1},
                             {1009, 7},
                             {1009, 63},
                             {1009, 500},
                             {4096, 4},
                             {10007, 100}}) {
    check_top(values_of(n, awkward), k);
    check_top(values_of(n, [](int64_t i) { return static_cast<float>(i); }), k);
    check_top(values_of(n, [](int64_t) { return -infinity; }), k);
    check_top(values_of(n, [](int64_t i) { return (int64_t{noise(i)} - (1U << 31)) << 30; }), k);
    check_top(values_of(n, [](int64_t i) { return static_cast<int8_t>(noise(i)); }), k);
  }
  CHECK_FAILS_HERE(ShapeError, top_k(Array<int>{1, 2}, 3));
  CHECK_FAILS_HERE(ShapeError, top_k(Array<int>{1, 2}, -1));
}

TEST_CASE("top_k goes along any axis, takes compound elements, and a count that the device computes", "[sort]") {
  const auto xs = by_position(Shape<3>{3, 211, 2}, awkward);
  const auto first = [](const auto& sorted) { return context().run(slice(sorted, Range{}, Range{0, 5}, Range{})); };
  const std::tuple expected{first(sort(xs, Axis{1}, Order::descending)),
                            first(argsort(xs, Axis{1}, Order::descending))};
  CHECK(gives(top_k(xs, sum(Array<int>{2, 3}), Axis{1}), expected));
  CHECK(gives(std::get<1>(top_k(zip(Array<int>{1, 2, 2, 0}, Array<int>{9, 3, 4, 9}), 3)), {2, 1, 0}));
}

TEST_CASE("selection is right among millions of elements", "[sort][large]") {
  const auto values = values_of(5'000'011, [](int64_t i) { return static_cast<float>(noise(i)) - 0x1p31F; });
  check_top(values, 100);
  CHECK(gives(cast<double>(quantile(Array<float>(values), 0.31)), quantile_of(values, 0.31), {.relative = 1e-6}));
}

TEMPLATE_TEST_CASE("a quantile interpolates between the two nearest elements", "[sort]", float, double, int, uint64_t) {
  for (const int64_t n : {0, 1, 2, 7, 255, 256, 1009}) {
    const auto values = values_of(n, [](int64_t i) {
      return static_cast<TestType>(noise_below(i % 2 == 0 ? 9 : 1 << 20, i)) -
             TestType(std::is_signed_v<TestType> ? 5 : 0);
    });
    const Array<TestType> xs(values);
    CHECK(gives(cast<double>(median(xs)), quantile_of(values, 0.5), {.relative = 1e-6}));
    for (const double q : {0.0, 0.001, 0.37, 0.75, 1.0}) {
      CAPTURE(n, q);
      CHECK(gives(cast<double>(quantile(xs, q)), quantile_of(values, q), {.relative = 1e-6, .absolute = 1e-6}));
    }
  }
}

TEST_CASE("a quantile is NaN beside any NaN, and does not overflow", "[sort]") {
  for (const int64_t n : {2, 600}) {
    const auto halves = [&](float low, float high) {
      return tabulate(n, [&](int64_t i) { return i % 2 == 0 ? high : low; });
    };
    CHECK(gives(quantile(update(halves(1, 2), 1, not_a_number), 0), not_a_number));
    CHECK(gives(quantile(update(halves(1, 2), 1, not_a_number), 1), not_a_number));
    CHECK(gives(median(halves(-3e38F, 3e38F)), 0.0F));
    CHECK(gives(median(halves(infinity, infinity)), infinity));
    CHECK(gives(median(halves(1, infinity)), infinity));
    CHECK(gives(quantile(halves(1, infinity), 0), 1.0F));
  }
  CHECK_FAILS_HERE(UsageError, quantile(Array<int>{1, 2}, 1.5));
  CHECK_FAILS_HERE(UsageError, quantile(Array<int>{1, 2}, not_a_number));
}

TEST_CASE("a median goes along an axis, several axes or segments", "[sort]") {
  for (const int64_t n : {5, 301}) {
    const auto element = [](int64_t a, int64_t b, int64_t c) { return noise_below(1000, (a * 4 + b) * 2 + c); };
    const auto xs = tabulate(Shape<3>{n, 4, 2}, element);
    const auto down = [&](int64_t begin, int64_t count, int64_t b, int64_t c) {
      return quantile_of(values_of(count, [&](int64_t a) { return element(begin + a, b, c); }), 0.5);
    };
    CHECK(gives(median(xs, Axis{0}), tabulate(Shape<2>{4, 2}, [&](auto b, auto c) { return down(0, n, b, c); })));
    CHECK(gives(median(xs, Axes{0, 2}), tabulate(4, [&](int64_t b) {
                  return quantile_of(values_of(2 * n, [&](int64_t i) { return element(i / 2, b, i % 2); }), 0.5);
                })));
    const std::vector<int64_t> offsets{0, 2, 2, 3 * n};
    const auto longer = tabulate(Shape<3>{3 * n, 4, 2}, element);
    CHECK(gives(median(longer, Segments::from_offsets(Array<int64_t>(offsets)).along(Axis{0})),
                tabulate(Shape<3>{3, 4, 2},
                         [&](auto s, auto b, auto c) { return down(offsets[s], offsets[s + 1] - offsets[s], b, c); })));
    CHECK_FAILS_HERE(ShapeError, median(flatten(xs), Segments::from_offsets(Array<int>{0, 3})));
  }
}

TEST_CASE("upper_bound finds the first greater element, in the order of a sort", "[sort]") {
  const Array<float> sorted{-1, -0.0F, 0, 2, 2, not_a_number};
  CHECK(gives(upper_bound(sorted, Array<float>{-2, -1, 0, -0.0F, 2, infinity, not_a_number}), {0, 1, 3, 3, 5, 5, 6}));
  CHECK(gives(upper_bound(Array<int>(std::vector<int>{}), 1), 0));
}

TEST_CASE("group_by folds each key's values in their order", "[sort]") {
  for (const int64_t n : {0, 1, 1009}) {
    const auto keys = tabulate(n, [](int64_t i) { return noise_below(37, i) - 9; });
    std::map<int, int64_t> last;
    for (int64_t i = 0; i < n; ++i) last[noise_below(37, i) - 9] = i;
    const std::vector<std::pair<int, int64_t>> groups(last.begin(), last.end());
    CHECK(gives(group_by(keys, iota(n), [](auto /*earlier*/, auto later) { return later; }),
                {tabulate(std::ssize(groups), [&](int64_t k) { return groups[k].first; }),
                 tabulate(std::ssize(groups), [&](int64_t k) { return groups[k].second; })}));
  }
  CHECK(gives(group_by(Array<float>{not_a_number, 1, not_a_number}, Array<int>{1, 2, 4}, std::plus<>{}),
              {{1, not_a_number}, {2, 5}}));
  CHECK_FAILS_HERE(ShapeError, group_by(Array<int>{1}, Array<int>{1, 2}, std::plus<>{}));
}

}  // namespace
}  // namespace keel::test
