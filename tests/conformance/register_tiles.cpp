// Nested folds give the same values when one thread runs several of them together.
#include "support/checks.hpp"

namespace keel::test {
namespace {

template <std::size_t R>
Array<int, R> digits(const Shape<R>& shape, int seed) {
  return by_position(shape, [&](int64_t i) { return noise_below(10, i + seed); });
}

template <class X>
void check_tiles(const X& expression) {
  for (const Strategy& strategy : strategies("register_tiles")) {
    CAPTURE(strategy.name);
    CHECK(compare_with_interpreter(strategy.context, expression));
  }
}

ArrayExpr<int64_t> nearest(const ArrayExpr<int, 2>& points, const ArrayExpr<int, 2>& centres, int beyond = 0) {
  return generate(points.extent(0), [&](auto p) {
    return argmin(generate(centres.extent(0) + beyond, [&](auto c) {
      const auto d = slice(points, p, Range{}) - slice(centres, c, Range{});
      return sum(d * d);
    }));
  });
}

TEST_CASE("a matrix product is right in whole and partial patches", "[nested][planned]") {
  for (const auto& [rows, inner, columns] : std::vector<Shape<3>>{{1, 1, 1}, {3, 0, 2}, {17, 300, 5}, {33, 7, 520}}) {
    CAPTURE(rows, inner, columns);
    check_tiles(matmul(digits(Shape<2>{rows, inner}, 1), digits(Shape<2>{inner, columns}, 2)));
  }
}

TEST_CASE("patches serve any operator, further axes and other operands", "[nested][planned]") {
  const auto a = digits(Shape<3>{2, 19, 6}, 1);
  const auto b = digits(Shape<3>{2, 21, 6}, 2);
  const auto paths = generate(Shape<3>{a.extent(0), a.extent(1), b.extent(1)}, [&](auto n, auto i, auto j) {
    return fold(slice(a, n, i, Range{}) + slice(b, n, j, Range{}), 99, minimum{});
  });
  check_tiles(std::tuple{paths, paths + digits(Shape<3>{2, 19, 21}, 3)});
}

TEST_CASE("the nearest centre is the first of equals, however many there are", "[nested][planned]") {
  for (const int64_t centres : {1, 7, 8, 9, 70}) {
    CAPTURE(centres);
    check_tiles(nearest(digits(Shape<2>{150, 3}, 1), digits(Shape<2>{centres, 3}, 2)));
  }
}

TEST_CASE("rows that each element reads for itself may have any width", "[nested][planned][skeleton]") {
  const auto program = [](const ArrayExpr<int, 2>& points, const ArrayExpr<uint8_t, 2>& weights) {
    const auto weighted = map(points, weights, [](auto x, auto weight) { return x * weight; });
    return nearest(weighted, slice(points, Range{0, 9}, Range{}));
  };
  const auto expected = Context({.device = "interpreter"}).compile(program);
  for (const Strategy& strategy : strategies("tiles")) {
    const auto function = strategy.context.compile(program);
    for (const int64_t width : {0, 4, 35, 51, 52}) {
      CAPTURE(strategy.name, width);
      const auto points = digits(Shape<2>{131, width}, 1);
      const auto weights = by_position(points.shape(), [](int64_t i) { return static_cast<uint8_t>(i % 3); });
      CHECK(compare(function(points, weights), expected(points, weights)));
    }
  }
}

TEST_CASE("what all elements read is shared chunk by chunk, in order, in each of several folds",
          "[nested][planned][skeleton]") {
  const auto program = [](const ArrayExpr<int>& xs, const ArrayExpr<int>& ys) {
    return map(xs, [&](auto x) {
      const auto largest = fold(ys ^ x, 0, maximum{});
      const auto last_above = [](auto a, auto b) { return select(b > 0, b, a); };
      return std::pair{largest, fold(select(ys + x > largest, ys, 0), -1, last_above)};
    });
  };
  const auto expected = Context({.device = "interpreter"}).compile(program);
  const auto function =
      make_context({.strategies = {{"nested", "thread"}}, .sizes = {{"nested.least_staged", 0}}}).compile(program);
  for (const int64_t length : {0, 1, 1024, 2051}) {
    CAPTURE(length);
    const auto xs = digits(Shape<1>{131}, 1), ys = digits(Shape<1>{length}, 2);
    CHECK(compare(function(xs, ys), expected(xs, ys)));
  }
}

TEST_CASE("the number of elements that only a run finds decides between a team and a thread", "[nested][planned]") {
  const auto program = [](const ArrayExpr<int>& xs, const ArrayExpr<int>& ys) {
    return map(filter(xs, [](auto x) { return x > 4; }), [&](auto x) { return sum(ys ^ x); });
  };
  const auto expected = Context({.device = "interpreter"}).compile(program);
  const auto function = make_context({.sizes = {{"nested.most_elements", 20}}}).compile(program);
  for (const int64_t count : {0, 10, 300}) {
    const auto xs = digits(Shape<1>{count}, 1), ys = digits(Shape<1>{200}, 2);
    CHECK(compare(function(xs, ys), expected(xs, ys)));
  }
}

TEST_CASE("rows may be read whole or in part, as the state of a loop decides", "[nested][planned]") {
  const auto program = [](const ArrayExpr<int, 2>& points, const ArrayExpr<int, 2>& first) {
    return for_loop(0, 2, first, [&](const auto& /*round*/, const auto& centres) {
      const auto totals = generate(points.extent(0), [&](auto p) {
        return sum(zip_with(slice(points, p, Range{}), slice(centres, 0, Range{}), std::multiplies<>{}));
      });
      return replicate(slice(cast<int>(totals % 10), Range{0, centres.extent(1)}), Axis{0}, 1);
    });
  };
  const auto expected = Context({.device = "interpreter"}).compile(program);
  const auto function = context().compile(program);
  for (const int64_t length : {6, 35, 40}) {
    CAPTURE(length);
    const auto points = digits(Shape<2>{131, 35}, 1);
    const auto first = digits(Shape<2>{1, length}, 2);
    CHECK(compare(function(points, first), expected(points, first)));
  }
}

TEST_CASE("a row that does not exist is not read ahead", "[nested][planned]") {
  const auto points = digits(Shape<2>{5, 40}, 1);
  const auto total = [&](auto p) { return sum(slice(points, p, Range{})); };
  check_tiles(generate(100'000, [&](auto p) { return select(p < 5, total(p), 0); }));
  CHECK_THROWS_AS(evaluate(generate(100'000, total)), IndexError);
}

TEST_CASE("a failure in one of the folds that run together is reported", "[nested][planned]") {
  const auto points = digits(Shape<2>{5, 3}, 1);
  CHECK_THROWS_AS(evaluate(nearest(points, points, 1)), IndexError);
}

}  // namespace
}  // namespace keel::test
