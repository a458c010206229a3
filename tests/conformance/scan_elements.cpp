// Scans of narrow, wide and floating elements, and what a scan's operator gets to see.
#include <numeric>

#include "support/checks.hpp"
#include "support/operators.hpp"

namespace keel::test {
namespace {

TEST_CASE("the scans of three numbers are those worked out by hand", "[scan]") {
  const Array<int> xs{1, 2, 3};
  const std::plus<> add;
  CHECK(gives(inclusive_scan(xs, add), {1, 3, 6}));
  CHECK(gives(inclusive_scan_right(xs, 10, add), {16, 15, 13}));
  CHECK(gives(exclusive_scan_total(xs, 10, add), {Array<int>{10, 11, 13}, 16}));
  CHECK(gives(full_scan_right(xs, 10, add), {16, 15, 13, 10}));
  CHECK(gives(full_scan(xs, Segments::from_lengths(Array<int>{2, 0, 1}), 10, add), {10, 11, 13, 10, 10, 13}));
  CHECK(gives(inclusive_scan(Array<int, 2>({2, 2}, {1, 2, 3, 4}), add), {{1, 3}, {3, 7}}));
}

TEST_CASE("prefix i of the intervals (i, i) is (0, i), and the operator never sees padding", "[scan]") {
  for (const Strategy& strategy : strategies("scan")) {
    for (const auto join : {join_neighbours, join_or_fail}) {
      const auto f = strategy.context.compile([&](ArrayExpr<Interval> xs) { return inclusive_scan(xs, join); });
      for (const int64_t n : lengths()) {
        CAPTURE(strategy.name, n, join == join_or_fail);
        CHECK(compare(f(tabulate(n, interval_at)), tabulate(n, [](int64_t i) { return Interval{0, int(i)}; })));
      }
    }
  }
}

TEST_CASE("a scan never combines elements of different rows, columns or segments", "[scan]") {
  // Every line counts from 0, so joining the end of one to the start of the next fails.
  const auto from_zero = [](int64_t k) { return Interval{0, static_cast<int>(k)}; };
  for (const int axis : {0, 1}) {
    const auto f =
        context().compile([&](ArrayExpr<Interval, 2> xs) { return inclusive_scan(xs, Axis{axis}, join_or_fail); });
    for (const Shape<2>& shape : matrix_shapes()) {
      CAPTURE(axis, shape);
      CHECK(compare(f(tabulate(shape, [&](int64_t i, int64_t j) { return interval_at(axis == 0 ? i : j); })),
                    tabulate(shape, [&](int64_t i, int64_t j) { return from_zero(axis == 0 ? i : j); })));
    }
  }
  const auto segments = Segments::from_offsets(tabulate(21, [](int64_t k) { return k * 777; }));
  CHECK(
      gives(inclusive_scan(tabulate(20 * 777, [](int64_t i) { return interval_at(i % 777); }), segments, join_or_fail),
            tabulate(20 * 777, [&](int64_t i) { return from_zero(i % 777); })));
}

TEMPLATE_TEST_CASE("a running sum stays in the element's own type", "[scan]", uint8_t, int32_t, float, double) {
  using T = TestType;
  for (const Strategy& strategy : strategies("scan")) {
    const auto f = strategy.context.compile([](ArrayExpr<T> xs) { return inclusive_scan(xs, std::plus<>{}); });
    for (const int64_t n : lengths()) {
      CAPTURE(strategy.name, n);
      std::vector<T> values = values_of(n, [](int64_t i) { return T(noise_below(8, i)); });
      const Array<T> xs(values);
      std::partial_sum(values.begin(), values.end(), values.begin());
      CHECK(compare(f(xs), Array<T>(values)));
    }
  }
}

TEST_CASE("a scan of bools carries a flag across tiles", "[scan]") {
  const auto flags = tabulate(20'001, [](int64_t i) { return i == 4100; });
  CHECK(gives(inclusive_scan(flags, std::logical_or<>{}), tabulate(20'001, [](int64_t i) { return i >= 4100; })));
}

template <std::size_t N>
void check_wide_scan() {
  const auto add = [](auto a, auto b) { return make_array<N>([&](int k) { return a[k] + b[k]; }); };
  const auto multiples = [](int64_t x) {
    std::array<int64_t, N> wide{};
    for (std::size_t k = 0; k < N; ++k) wide[k] = x * static_cast<int64_t>(k + 1);
    return wide;
  };
  for (const Strategy& strategy : strategies("scan")) {
    const auto f =
        strategy.context.compile([&](ArrayExpr<std::array<int64_t, N>> xs) { return inclusive_scan(xs, add); });
    for (const int64_t n : {1, 257, 9001}) {
      CAPTURE(N, strategy.name, n);
      CHECK(compare(f(tabulate(n, multiples)), tabulate(n, [&](int64_t i) { return multiples(i * (i + 1) / 2); })));
    }
  }
}

TEST_CASE("elements of 40 and of 200 bytes are scanned field by field", "[scan]") {
  check_wide_scan<5>();
  check_wide_scan<25>();
}

TEST_CASE("elements so wide that a group has less than a warp of them are folded and scanned", "[scan]") {
  const auto wide = [](const Expr<int64_t>& i) { return make_array<100>([&](int k) { return i * k; }); };
  const auto xs = generate(100, wide);
  const auto last = [](auto x) { return x[99]; };
  CHECK(gives(sum(xs), context().run(wide(4950))));
  CHECK(gives(map(sum(xs, Segments::from_offsets(Array{0, 3, 100})), last), {3 * 99, 4947 * 99}));
  const auto add = [](auto a, auto b) { return make_array<100>([&](int k) { return a[k] + b[k]; }); };
  CHECK(gives(map(inclusive_scan(xs, add), last), tabulate(100, [](int64_t i) { return i * (i + 1) / 2 * 99; })));
}

TEST_CASE("a scan takes fields of mixed widths", "[scan]") {
  using Mixed = std::tuple<uint8_t, double, int16_t>;
  const auto combine = [](auto a, auto b) {
    return std::tuple{get<0>(a) + get<0>(b), get<1>(a) + get<1>(b), get<2>(b)};
  };
  CHECK(gives(inclusive_scan(tabulate(9001, [](int64_t i) { return Mixed(1, 0.5, i); }), combine),
              tabulate(9001, [](int64_t i) { return Mixed(i + 1, 0.5 * double(i + 1), i); })));
}

TEST_CASE("float scans and sums give the same bits on 20 runs", "[scan]") {
  const auto xs = tabulate(70'001, [](int64_t i) { return static_cast<float>(noise(i)) / 1e9F - 2; });
  for (const Strategy& strategy : strategies("scan")) {
    CAPTURE(strategy.name);
    const auto f = strategy.context.compile([](ArrayExpr<float> values) {
      return std::tuple{inclusive_scan(values, std::plus<>{}), sum(values)};
    });
    const auto first = f(xs);
    for (int again = 1; again < 20; ++again) CHECK(compare(f(xs), first));
  }
}

TEST_CASE("a float scan stays close to the interpreter's", "[scan]") {
  const auto xs = tabulate(300'001, [](int64_t i) { return static_cast<float>(noise(i)) / 1e9F; });
  CHECK(compare_with_interpreter(context(), inclusive_scan(xs, std::plus<>{}), {.relative = 1e-5}));
}

}  // namespace
}  // namespace keel::test
