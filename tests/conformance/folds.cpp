// `fold` with a user's operator: whole arrays, each axis and segments, at every size.
#include <numeric>

#include "support/checks.hpp"
#include "support/lines.hpp"
#include "support/operators.hpp"

namespace keel::test {
namespace {

Affine compose_all(const Line<Affine>& line) {
  return std::accumulate(line.begin(), line.end(), first_affine, Compose{});
}

Affine compose_without_initial(const Line<Affine>& line) {
  return std::accumulate(line.begin() + 1, line.end(), line.front(), Compose{});
}

template <std::size_t R>
void check_fold_along(int axis, const std::vector<Shape<R>>& shapes) {
  const auto f =
      context().compile([&](ArrayExpr<Affine, R> xs) { return fold(xs, Axis{axis}, first_affine, Compose{}); });
  for (const Shape<R>& shape : shapes) {
    CAPTURE(axis, shape);
    const auto xs = by_position(shape, affine_at);
    CHECK(compare(f(xs), per_line(xs, (axis + R) % R, compose_all)));
  }
}

void check_segmented_fold(int64_t rows, const std::vector<std::vector<int>>& all_lengths) {
  for (const Strategy& strategy : strategies("segments")) {
    const auto f = strategy.context.compile([](ArrayExpr<Affine, 2> xs, ArrayExpr<int> offsets) {
      return fold(xs, Segments::from_offsets(offsets), first_affine, Compose{});
    });
    for (const std::vector<int>& cut : all_lengths) {
      CAPTURE(strategy.name, rows, cut.size(), total(cut));
      const auto xs = by_position(Shape<2>{rows, total(cut)}, affine_at);
      CHECK(compare(f(xs, offsets_of<int>(cut)),
                    per_line(segments_of(xs, cut), Shape<2>{rows, std::ssize(cut)}, compose_all)));
    }
  }
}

TEST_CASE("a whole fold spans several blocks", "[fold][skeleton]") {
  const auto xs = tabulate(20'001, affine_at);
  CHECK(gives(fold(xs, first_affine, Compose{}), compose_all(xs.to_vector())));
}

TEST_CASE("short rows are folded side by side", "[fold][skeleton]") { check_fold_along<2>(1, {{300, 3}, {70, 33}}); }
TEST_CASE("long rows are folded by many threads", "[fold][skeleton]") {
  check_fold_along<2>(1, {{5, 1025}, {2, 20'001}});
}
TEST_CASE("columns are folded side by side", "[fold][skeleton]") { check_fold_along<2>(0, {{70, 33}, {4097, 3}}); }

TEST_CASE("segments are folded across tiles", "[fold][skeleton]") {
  check_segmented_fold(1, {{0, 3, 5000, 0, 0, 40, 1, 0}, {1024, 1025, 1023, 10'240, 0, 1025, 1}});
}

TEST_CASE("a whole fold keeps its operands in order at every length", "[fold]") {
  const auto with = context().compile([](ArrayExpr<Affine> xs) { return fold(xs, first_affine, Compose{}); });
  const auto without = context().compile([](ArrayExpr<Affine> xs) { return fold(xs, Compose{}); });
  for (const int64_t n : lengths()) {
    CAPTURE(n);
    const auto values = values_of(n, affine_at);
    CHECK(compare(with(Array(values)), compose_all(values)));
    if (n > 0) CHECK(compare(without(Array(values)), compose_without_initial(values)));
  }
}

TEST_CASE("a whole fold of a matrix goes in row-major order, however it is stored", "[fold]") {
  const auto xs = by_position(Shape<2>{37, 150}, affine_at);
  const auto by_columns = from_lines(lines_along(xs, 0), Shape<2>{150, 37}, 1);
  CHECK(gives(fold(xs, first_affine, Compose{}), compose_all(xs.to_vector())));
  CHECK(gives(fold(transpose(xs), first_affine, Compose{}), compose_all(by_columns.to_vector())));
}

TEST_CASE("a fold along any axis keeps its operands in order in every shape", "[fold]") {
  for (const int axis : {0, -1}) check_fold_along(axis, matrix_shapes());
  for (const int axis : {0, -2, 2}) check_fold_along(axis, volume_shapes());
}

TEST_CASE("a fold along an axis needs no initial value", "[fold]") {
  const int axis = GENERATE(0, 1);
  const auto f = context().compile([&](ArrayExpr<Affine, 2> xs) { return fold(xs, Axis{axis}, Compose{}); });
  for (const Shape<2>& shape : matrix_shapes()) {
    if (shape[axis] == 0) continue;
    CAPTURE(axis, shape);
    const auto xs = by_position(shape, affine_at);
    CHECK(compare(f(xs), per_line(xs, axis, compose_without_initial)));
  }
}

TEST_CASE("a segmented fold keeps its operands in order, however the rows are cut", "[fold]") {
  for (const int64_t rows : {0, 1, 3}) check_segmented_fold(rows, segment_lengths());
}

TEST_CASE("segments come from offsets or lengths of any integer type", "[fold]") {
  const Array<int> xs{1, 2, 3};
  const Array<int64_t> expected{0, 3, 0, 3, 0};
  CHECK(gives(sum(xs, Segments::from_lengths(Array<int>{0, 2, 0, 1, 0})), expected));
  CHECK(gives(sum(xs, Segments::from_offsets(Array<uint8_t>{0, 0, 2, 2, 3, 3})), expected));
  CHECK(gives(sum(xs, Segments::from_offsets(Array<uint64_t>{0, 0, 2, 2, 3, 3})), expected));
  CHECK(gives(sum(xs, Segments::from_offsets(iota(4))), {1, 2, 3}));
  CHECK(gives(sum(fill(400, 1), Segments::from_lengths(Array<uint8_t>{200, 200})), {200, 200}));
}

TEST_CASE("the operator of a fold sees only neighbours, and never padding", "[fold]") {
  const auto whole = context().compile([](ArrayExpr<Interval> xs) { return fold(xs, join_or_fail); });
  for (const int64_t n : lengths()) {
    CAPTURE(n);
    if (n > 0) CHECK(compare(whole(tabulate(n, interval_at)), {0, static_cast<int>(n - 1)}));
  }

  const auto span_of = [](const Line<Interval>& line) { return Interval{line.front().first, line.back().last}; };
  for (const int axis : {0, 1}) {
    const auto f = context().compile([&](ArrayExpr<Interval, 2> xs) { return fold(xs, Axis{axis}, join_or_fail); });
    for (const Shape<2>& shape : matrix_shapes()) {
      CAPTURE(axis, shape);
      const auto xs = tabulate(shape, [&](int64_t i, int64_t j) { return interval_at(axis == 0 ? i : j); });
      if (shape[axis] > 0) CHECK(compare(f(xs), per_line(xs, axis, span_of)));
    }
  }

  const std::vector<int> cut{31, 1, 4097, 2, 1023, 33};
  const auto xs = tabulate(total(cut), interval_at);
  CHECK(gives(fold(xs, Segments::from_offsets(offsets_of<int>(cut)), join_or_fail),
              per_line(segments_of(xs, cut), Shape<1>{6}, span_of)));
}

TEST_CASE("three affine maps compose to the one worked out by hand", "[fold]") {
  const Array<Affine> xs{{2, 1}, {3, 5}, {4, 7}};
  CHECK(gives(fold(xs, Compose{}), {24, 53}));
  CHECK(gives(fold(Array<Affine, 2>({1, 3}, xs.to_vector()), Axis{1}, Compose{}), {{24, 53}}));
  CHECK(gives(fold(xs, Segments::from_lengths(Array<int>{3}), Compose{}), {{24, 53}}));
}

TEST_CASE("the initial value enters once, and may be computed", "[fold]") {
  for (const Strategy& strategy : strategies("fold")) {
    CAPTURE(strategy.name);
    const auto f = strategy.context.compile([](ArrayExpr<int> xs, Expr<int> z) { return fold(xs, z, std::plus<>{}); });
    CHECK(f({1, 2}, 1) == 4);
    CHECK(f({}, 9) == 9);
    CHECK(f(Array(std::vector(100'000, 1)), 5) == 100'005);
  }
  const Array<int> xs{1, 2};
  CHECK(gives(fold(xs, Axis{0}, max(xs), std::multiplies<>{}), 4));
}

TEST_CASE("operators that only look commutative keep their order", "[fold]") {
  const auto xs = tabulate(20'001, [](int64_t i) { return i % 5000 == 77 ? static_cast<int>(i) : 0; });
  const auto first_set = [](auto a, auto b) { return select(a != 0, a, b); };
  const auto last_set = [](auto a, auto b) { return select(b != 0, b, a); };
  const auto last = [](auto, auto b) { return b; };
  CHECK(gives(std::tuple{fold(xs, first_set), fold(xs, last_set), fold(iota(20'001), last)}, {77, 15'077, 20'000}));
}

TEST_CASE("compare_with_interpreter exposes an operator that is not associative", "[fold][planned]") {
  const auto xs = tabulate(20'001, noise);
  CHECK(compare_with_interpreter(context(), fold(xs, [](auto a, auto b) { return a + b; })));
  CHECK_FALSE(compare_with_interpreter(context(), fold(xs, [](auto a, auto b) { return a * 3 + b * 5; })));
}

TEST_CASE("an operator may read captured scalars and arrays", "[fold]") {
  const auto keys = tabulate(5000, [](int64_t i) { return i == 4321 ? 0 : 1 + noise_below(100, i); });
  CHECK(gives(fold(iota(5000), [&](auto a, auto b) { return select(keys(b) < keys(a), b, a); }), 4321));

  const Expr<int64_t> modulus = max(Array<int64_t>{7, 1009});
  CHECK(gives(fold(iota(5000), 0, [&](auto a, auto b) { return (a + b) % modulus; }), 5000 * 4999 / 2 % 1009));
}

TEST_CASE("a fold takes elements of 200 bytes", "[fold]") {
  using Wide = std::array<int64_t, 25>;
  const auto add = [](auto a, auto b) { return make_array<25>([&](int k) { return a[k] + b[k]; }); };
  const auto multiples = [](int64_t x) {
    Wide wide{};
    for (int k = 0; k < 25; ++k) wide[k] = x * (k + 1);
    return wide;
  };
  CHECK(gives(fold(tabulate(5000, multiples), add), multiples(5000 * 4999 / 2)));
}

}  // namespace
}  // namespace keel::test
