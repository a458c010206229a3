// The same elements in other places. Each input element says where it came from.
#include <algorithm>

#include "support/checks.hpp"

namespace keel::test {
namespace {

int label(int64_t i, int64_t j) { return static_cast<int>(i * 100'000 + j); }
int label_3(int64_t i, int64_t j, int64_t k) { return static_cast<int>((i * 3000 + j) * 300 + k); }
int position(int64_t i) { return static_cast<int>(i); }

using MatrixExpr = ArrayExpr<int, 2>;

TEST_CASE("reshape and flatten keep the row-major order, of a transposed array too", "[rearrange]") {
  const auto f = context().compile([](MatrixExpr xs) {
    return std::tuple{flatten(xs), reshape(xs, {xs.extent(1), 1, xs.extent(0)}), reshape(transpose(xs), xs.shape())};
  });
  for (const Shape<2>& shape : matrix_shapes()) {
    CAPTURE(shape);
    const auto by_columns = [&](int64_t at) { return position(at % shape[0] * shape[1] + at / shape[0]); };
    CHECK(compare(f(by_position(shape, position)),
                  {tabulate(size_of(shape), position), by_position(Shape<3>{shape[1], 1, shape[0]}, position),
                   by_position(shape, by_columns)}));
  }
}

TEST_CASE("transpose swaps the axes of a matrix of any shape", "[rearrange]") {
  const auto f = context().compile([](MatrixExpr xs) { return transpose(xs); });
  for (const Shape<2>& shape : matrix_shapes()) {
    CAPTURE(shape);
    CHECK(compare(f(tabulate(shape, label)),
                  tabulate(Shape<2>{shape[1], shape[0]}, [](int64_t i, int64_t j) { return label(j, i); })));
  }
}

TEST_CASE("axis k of a transposed array is the source's axis order[k]", "[rearrange]") {
  const auto f = context().compile([](ArrayExpr<int, 3> xs) {
    return std::tuple{transpose(xs, {2, 0, 1}), transpose(xs), transpose(transpose(xs, {1, 2, 0}), {0, 2, 1})};
  });
  for (const Shape<3>& shape : volume_shapes()) {
    CAPTURE(shape);
    const auto [a, b, c] = shape;
    CHECK(compare(f(tabulate(shape, label_3)),
                  {tabulate(Shape<3>{c, a, b}, [](int64_t k, int64_t i, int64_t j) { return label_3(i, j, k); }),
                   tabulate(Shape<3>{c, b, a}, [](int64_t k, int64_t j, int64_t i) { return label_3(i, j, k); }),
                   tabulate(Shape<3>{b, a, c}, [](int64_t j, int64_t i, int64_t k) { return label_3(i, j, k); })}));
  }
}

TEST_CASE("replicate adds an axis at any position", "[rearrange]") {
  const auto f = context().compile([](MatrixExpr xs, Expr<int> n) {
    return std::tuple{replicate(xs, Axis{0}, n), replicate(xs, Axis{1}, n), replicate(xs, Axis{-1}, n)};
  });
  for (const Shape<3>& extents : volume_shapes()) {
    CAPTURE(extents);
    const auto [a, b, n] = extents;
    CHECK(compare(f(tabulate(Shape<2>{a, b}, label), n),
                  {tabulate(Shape<3>{n, a, b}, [](int64_t, int64_t i, int64_t j) { return label(i, j); }),
                   tabulate(Shape<3>{a, n, b}, [](int64_t i, int64_t, int64_t j) { return label(i, j); }),
                   tabulate(Shape<3>{a, b, n}, [](int64_t i, int64_t j, int64_t) { return label(i, j); })}));
  }
}

TEST_CASE("broadcast_to adds leading axes and stretches whichever extents are 1", "[rearrange]") {
  const auto f = context().compile([](MatrixExpr xs, Expr<Shape<3>> shape) { return broadcast_to(xs, shape); });
  for (const Shape<3>& to : volume_shapes()) {
    for (const Shape<2>& from : {Shape<2>{1, 1}, {1, to[2]}, {to[1], 1}, {to[1], to[2]}}) {
      CAPTURE(from, to);
      CHECK(compare(f(tabulate(from, label), to),
                    tabulate(to, [&](int64_t, int64_t i, int64_t j) { return label(i % from[0], j % from[1]); })));
    }
  }
}

TEST_CASE("a slice starts at any alignment and takes any step", "[rearrange]") {
  const auto dense = context().compile([](ArrayExpr<int> xs, Expr<int64_t> begin, Expr<int64_t> end) {
    return slice(xs, Range{begin, end});
  });
  const auto strided =
      context().compile([](ArrayExpr<int> xs, Expr<int64_t> begin, Expr<int64_t> end, Expr<int64_t> step) {
        return slice(xs, Range{begin, end, step}) + 1;
      });
  const auto consume = context().compile([](ArrayExpr<int> xs) {
    return std::tuple{xs + 1, sum(xs), inclusive_scan(xs, maximum{})};
  });
  const auto xs = tabulate(9000, position);
  for (const int64_t begin : {0, 1, 2, 3, 4, 127}) {
    for (const int64_t n : {0, 1, 5, 1024, 8193}) {
      CAPTURE(begin, n);
      const auto expected = tabulate(n, [&](int64_t i) { return position(begin + i); });
      const auto plus_one = [&](int64_t step) {
        return tabulate((n + step - 1) / step, [&](int64_t i) { return position(begin + i * step) + 1; });
      };
      // A result may be a view into its source, so it is used as an input too.
      const auto part = dense(xs, begin, begin + n);
      CHECK(compare(part, expected));
      CHECK(compare(consume(part), {plus_one(1), n * begin + n * (n - 1) / 2, expected}));
      for (const int64_t step : {1, 2, 7, 10'000}) CHECK(compare(strided(xs, begin, begin + n, step), plus_one(step)));
    }
  }
}

TEST_CASE("an index in a slice takes its axis away", "[rearrange]") {
  const auto xs = tabulate(Shape<2>{3, 4}, label);
  CHECK(gives(slice(xs, 1, Range{}), {100'000, 100'001, 100'002, 100'003}));
  CHECK(gives(slice(xs, Range{1, 3}, Expr<int>(2)), {100'002, 200'002}));
  CHECK(gives(slice(xs, Range{0, 3, 2}, Range{1, 4, 2}), {{1, 3}, {200'001, 200'003}}));
  CHECK(gives(slice(xs, Range{3, 3}, Range{}), tabulate(Shape<2>{0, 4}, label)));
  CHECK(context().run(slice(xs, 2, 3)).at() == 200'003);
}

TEST_CASE("reverse turns either axis round", "[rearrange]") {
  const auto f = context().compile([](MatrixExpr xs) { return zip(reverse(xs), reverse(xs, Axis{0})); });
  for (const Shape<2>& shape : matrix_shapes()) {
    CAPTURE(shape);
    CHECK(compare(f(tabulate(shape, label)), tabulate(shape, [&](int64_t i, int64_t j) {
                    return std::tuple{label(i, shape[1] - 1 - j), label(shape[0] - 1 - i, j)};
                  })));
  }
}

TEST_CASE("roll moves element i to i + by, for any distance", "[rearrange]") {
  const auto f =
      context().compile([](MatrixExpr xs, Expr<int64_t> by) { return zip(roll(xs, by), roll(xs, by, Axis{0})); });
  for (const Shape<2>& shape : {Shape<2>{0, 3}, {3, 0}, {1, 1}, {5, 7}, {33, 260}}) {
    for (const int64_t by : std::vector<int64_t>{0, 1, -1, 7, -12, 5'000'000'003, INT64_MIN, INT64_MAX}) {
      CAPTURE(shape, by);
      const auto source = [&](int64_t i, int64_t n) { return (i - by % n + n) % n; };
      CHECK(compare(f(tabulate(shape, label), by), tabulate(shape, [&](int64_t i, int64_t j) {
                      return std::tuple{label(i, source(j, shape[1])), label(source(i, shape[0]), j)};
                    })));
    }
  }
}

TEST_CASE("concatenate joins arrays along either axis, empty ones too", "[rearrange]") {
  const auto across = context().compile([](MatrixExpr xs, MatrixExpr ys) { return concatenate(xs, ys); });
  const auto down = context().compile([](MatrixExpr xs, MatrixExpr ys) { return concatenate(xs, ys, Axis{0}); });
  for (const Shape<3>& extents : volume_shapes()) {
    CAPTURE(extents);
    const int64_t a = extents[1];
    const int64_t b = extents[2];
    const int64_t other = extents[0];
    CHECK(compare(across(tabulate(Shape<2>{other, a}, label),
                         tabulate(Shape<2>{other, b}, [&](int64_t i, int64_t j) { return label(i, a + j); })),
                  tabulate(Shape<2>{other, a + b}, label)));
    CHECK(compare(down(tabulate(Shape<2>{a, other}, label),
                       tabulate(Shape<2>{b, other}, [&](int64_t i, int64_t j) { return label(a + i, j); })),
                  tabulate(Shape<2>{a + b, other}, label)));
  }
}

TEST_CASE("each side of a concatenation is computed only inside its own extent", "[rearrange]") {
  const Array<int> xs{1, 2, 3};
  CHECK(gives(concatenate(generate(3, [&](auto i) { return 6 / xs(i); }), gather(xs, Array<int>{2})), {6, 3, 2, 3}));
}

TEST_CASE("stack puts arrays along a new first axis", "[rearrange]") {
  const Array<int> xs{1, 2};
  CHECK(gives(stack(xs, xs * 10, reverse(xs)), {{1, 2}, {10, 20}, {2, 1}}));
  CHECK(gives(stack(Array<int>{}, Array<int>{}), {{}, {}}));
}

TEST_CASE("backpermute reads at the index that its function gives", "[rearrange]") {
  const auto xs = tabulate(Shape<2>{3, 3}, label);
  CHECK(gives(backpermute(xs, 3, [](auto i) { return std::tuple{i, 2 - i}; }), {2, 100'001, 200'000}));
  CHECK(gives(backpermute(Array<int>{5, 6, 7}, {2, 2}, std::plus<>{}), {{5, 6}, {6, 7}}));
}

TEST_CASE("gather has the shape of its indices", "[rearrange]") {
  const auto f = context().compile([](ArrayExpr<uint32_t> xs, MatrixExpr indices) { return gather(xs, indices); });
  const auto xs = tabulate(1000, noise);
  for (const Shape<2>& shape : matrix_shapes()) {
    CAPTURE(shape);
    CHECK(compare(f(xs, by_position(shape, [](int64_t at) { return noise_below(1000, at); })),
                  by_position(shape, [](int64_t at) { return noise(noise_below(1000, at)); })));
  }
  CHECK(compare(f({}, {}), {}));
}

TEST_CASE("rearrangements compose", "[rearrange]") {
  const auto xs = tabulate(Shape<2>{6, 35}, label);
  const auto turned = transpose(slice(reverse(xs), Range{1, 6, 2}, Range{3, 35, 3}));
  CHECK(gives(turned, tabulate(Shape<2>{11, 3}, [](int64_t i, int64_t j) { return label(1 + 2 * j, 31 - 3 * i); })));

  const auto joined = concatenate(roll(flatten(turned), 4), slice(xs, 2, Range{}));
  CHECK(compare_with_interpreter(context(), sum(replicate(reshape(joined, {17, 4}), Axis{1}, 2), Axis{0})));
}

}  // namespace
}  // namespace keel::test
