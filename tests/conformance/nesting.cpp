// Folds inside scalar functions, with a thread for each element and with a group.
#include "support/checks.hpp"
#include "support/operators.hpp"

namespace keel::test {
namespace {

/// Whether each version of the nested folds gives `expected`.
template <class X>
bool all_give(const X& expression, const decltype(context().run(expression))& expected, Tolerance tolerance = {}) {
  for (const auto& [name, own] : strategies("nested")) {
    const Comparison comparison = compare(own.run(expression), expected, tolerance);
    UNSCOPED_INFO(name << ": " << comparison);
    if (!comparison) return false;
  }
  return true;
}

template <class E, class X>
void check_all_throw(const X& expression, const std::string& text) {
  for (const Strategy& strategy : strategies("nested")) {
    CAPTURE(strategy.name);
    CHECK_THAT(message_of<E>([&] { read_back(strategy.context.run(expression)); }), contains(text));
  }
}

TEST_CASE("nested folds of rows keep their order, at every shape", "[nested]") {
  for (const auto& [name, own] : strategies("nested")) {
    const auto f = own.compile([](ArrayExpr<Affine, 2> xs) {
      return generate(xs.extent(0), [&](auto i) { return fold(slice(xs, i, Range{}), first_affine, Compose{}); });
    });
    const auto g = own.compile([](ArrayExpr<Affine, 2> xs) {
      return generate(xs.extent(0), [&](auto i) { return sum(slice(xs, i, Range{})); });
    });
    for (const Shape<2>& shape : matrix_shapes()) {
      if (shape[0] > 1025) continue;
      CAPTURE(name, shape[0], shape[1]);
      std::vector<Affine> folds(shape[0], first_affine);
      std::vector<std::tuple<uint64_t, uint64_t>> sums(shape[0]);
      for (int64_t k = 0; k < size_of(shape); ++k) {
        folds[k / shape[1]] = Compose{}(folds[k / shape[1]], affine_at(k));
        get<0>(sums[k / shape[1]]) += affine_at(k).scale;
        get<1>(sums[k / shape[1]]) += affine_at(k).shift;
      }
      CHECK(compare(f(by_position(shape, affine_at)), Array(folds)));
      CHECK(compare(g(by_position(shape, affine_at)), Array(sums)));
    }
  }
}

TEST_CASE("a nested fold's length differs from element to element, and its operator sees only neighbours",
          "[nested][skeleton]") {
  const auto joined = [](auto n) {
    const auto intervals = generate(n, [](auto i) { return Expr<Interval>{cast<int>(i), cast<int>(i)}; });
    return fold(intervals, join_or_fail).last;
  };
  CHECK(all_give(map(Array{1, 2, 63, 64, 65, 1025, 3000}, joined), {0, 1, 62, 63, 64, 1024, 2999}));
}

TEST_CASE("folds that all elements make over the same data keep their order and their guards", "[nested][skeleton]") {
  const auto maps = tabulate(1100, affine_at);
  const auto divisors = tabulate(1100, [](int64_t k) { return k == 600 ? 7 : 1000; });
  const auto both = [&](auto i) {
    const auto moved = map(maps, [&](auto f) { return Expr<Affine>{f.scale, f.shift + cast<uint32_t>(i)}; });
    return std::pair{fold(moved, Compose{}), select(i != 7, sum(1 / (divisors - i)), -1)};
  };
  const auto expected = tabulate(130, [](int64_t i) {
    Affine total{1, 0};
    for (int64_t k = 0; k < 1100; ++k)
      total = Compose{}(total, Affine{affine_at(k).scale, affine_at(k).shift + uint32_t(i)});
    return std::pair{total, int64_t{i == 7 ? -1 : 1 / (7 - i)}};
  });
  CHECK(all_give(generate(130, both), expected));
}

TEST_CASE("folds nest in folds", "[nested]") {
  const Array<float, 2> points({4, 2}, {0, 0, 9, 9, 1, 8, 5, 0});
  const Array<float, 2> centres({3, 2}, {0, 9, 10, 10, 1, 1});
  const auto nearest = generate(points.extent(0), [&](auto p) {
    return argmin(generate(centres.extent(0), [&](auto c) {
      const auto d = slice(points, p, Range{}) - slice(centres, c, Range{});
      return sum(d * d);
    }));
  });
  CHECK(all_give(nearest, {2, 1, 0, 2}));
}

TEST_CASE("a nested fold goes over anything that is made or rearranged", "[nested]") {
  const Array<int, 3> cube({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  const auto digits = [](const auto& xs) {
    const auto weighted = map(flatten(xs), [](auto x) { return std::pair{Expr<int>(10), x}; });
    return get<1>(fold(weighted, [](auto a, auto b) {
      return std::pair{get<0>(a) * get<0>(b), get<1>(a) * get<0>(b) + get<1>(b)};
    }));
  };
  const auto forms = [&](auto i) {
    const auto plane = slice(cube, i, Range{}, Range{});
    const auto row = flatten(plane);
    return std::array{digits(transpose(plane)),
                      digits(concatenate(reverse(row), slice(row, Range{1, 4, 2}))),
                      digits(roll(row, i + 1)),
                      digits(stack(row, gather(row, Array{3, 3, 0, 0}))),
                      digits(pad(row, 1, 2, Boundary::mirror)),
                      digits(broadcast_to(reshape(slice(plane, 0, Range{}), {2, 1}), {2, 3})),
                      digits(update(plane, Range{}, 1, 9)),
                      digits(update(row, Range{0, 4, 3}, fill(2, 0))),
                      digits(zip_with(row, fill(2, 1), std::plus<>{})),
                      row(3) + slice(row, 0)()};
  };
  CHECK(gives(generate(2, forms), {{1324, 432124, 4123, 12344411, 2123432, 111222, 1939, 230, 23, 5},
                                   {5768, 876568, 7856, 56788855, 6567876, 555666, 5979, 670, 67, 13}}));
}

TEST_CASE("named reductions nest, along an axis and over segments too", "[nested]") {
  const Array<double, 2> xs({2, 2}, {1, 3, 4, 8});
  const auto reduced = [&](auto i) {
    const auto ys = xs * cast<double>(i + 1);
    return std::array{mean(ys),
                      variance(ys),
                      product(ys),
                      cast<double>(argmax(ys)),
                      min(sum(ys, Axis{0})),
                      sum(flatten(ys), Segments::from_offsets(Array{0, 3, 4}))(0),
                      cast<double>(count(ys > 3))};
  };
  CHECK(all_give(generate(2, reduced), {{4, 6.5, 96, 3, 5, 8, 2}, {8, 26, 1536, 3, 10, 16, 3}}, {.relative = 1e-14}));
}

// g++ 13.3 crashed on this for AVX-512: see the options of the CPU's compiler.
TEST_CASE("a nested minimum takes bytes that a select has chosen", "[nested]") {
  const auto bytes = context().run(cast<int8_t>(iota(100) + 7));
  const auto least = generate(3, [&](const auto& i) {
    return min(select(bytes < cast<int8_t>(108 - i), bytes + cast<int8_t>(i), int8_t{-128}));
  });
  CHECK(all_give(least, {7, 8, -128}));
}

TEST_CASE("a fold nests through its initial value or its operator alone", "[nested]") {
  const Array<int64_t> xs{3, 4, 5};
  CHECK(gives(generate(2, [&](auto i) { return fold(xs, i, std::plus<>{}); }), {12, 13}));
  CHECK(gives(generate(2, [&](auto i) { return fold(xs, [&](auto a, auto b) { return a * b % (i + 7); }); }), {4, 4}));
}

TEST_CASE("nested folds stand in loops, branches, stencils and operators", "[nested]") {
  const auto triangle = [](auto n) { return sum(iota(n + 1)); };
  const auto looped = [&](auto n) {
    return for_loop(0, n, int64_t{0}, [&](auto k, auto total) {
      return cond(
          k % 2 == 0, [&] { return total + triangle(k * 100); }, [&] { return total; });
    });
  };
  CHECK(all_give(generate(6, looped), {0, 0, 0, 20100, 20100, 100300}));
  CHECK(all_give(stencil(Array{1, 2, 3}, Boundary::wrap, [&](auto at) { return triangle(at(1)); }), {3, 6, 1}));
  CHECK(gives(fold(iota(5), [](auto a, auto b) { return a + sum(fill(b, 1)); }), 10));
}

TEST_CASE("what does not depend on the element is computed beforehand, whatever it is", "[nested]") {
  const Array<int> xs{3, 1, 2};
  const auto weighted = [&](auto i) {
    return sum(generate(3, [&](auto k) { return inclusive_scan(sort(xs), std::plus<>{})(k) * i; }));
  };
  CHECK(gives(generate(3, weighted), {0, 10, 20}));
}

TEST_CASE("guards cover nested folds, and keep siblings apart", "[nested][guard]") {
  const Array<int> xs{4, 2, 0};
  const auto guarded = [&](auto n) {
    const auto front = slice(xs, Range{0, n});
    return std::array{select(n >= 1 && n <= 3, cast<int64_t>(min(front)), -1), select(n <= 2, sum(8 / front), -1),
                      select(n <= 3, sum(front), -1)};
  };
  CHECK(all_give(generate(5, guarded), {{-1, 0, 0}, {4, 2, 4}, {2, 6, 6}, {0, -1, 6}, {-1, -1, -1}}));
}

TEST_CASE("a failure inside a nested fold shows its own values", "[nested][error]") {
  const auto xs = tabulate(5000, [](int64_t i) { return i == 777 ? 9000 : 0; });
  const auto front = [&](auto n) { return slice(xs, Range{0, n}); };
  check_all_throw<IndexError>(generate(3, [&](auto i) { return sum(gather(xs, front(i * 2000))); }),
                              "index [9000] is outside an array of shape [5000]");
  check_all_throw<IndexError>(generate(3, [&](auto i) { return sum(front(i * 3000)); }), "from 0 to 6000");
  check_all_throw<ShapeError>(generate(3, [&](auto i) { return sum(front(i) + front(2 - i)); }), "different shapes");
  check_all_throw<ShapeError>(generate(3, [&](auto i) { return sum(iota(4) * i + iota(5)); }), "[4] and [5]");
  CHECK_FAILS_HERE(ShapeError, generate(3, [&](auto i) { return max(front(i)); }));
  CHECK_FAILS_HERE(ShapeError, generate(3, [&](auto i) { return sum(iota(i - 1)); }));
}

TEST_CASE("the offsets of nested segments are checked", "[nested][error]") {
  const auto first_sum = [](const Array<int>& offsets) {
    return generate(2, [&](auto i) { return sum(sum(iota(4) * i, Segments::from_offsets(offsets))); });
  };
  for (const Array<int>& offsets : {Array{0}, Array{0, 2, 9}, Array{1, 4}, Array{0, 3, 2, 4}}) {
    CHECK_THAT(message_of<ShapeError>([&] { evaluate(first_sum(offsets)); }), contains("must rise from 0"));
  }
}

TEST_CASE("sharing is kept inside a nested fold", "[nested]") {
  const auto squared = [](auto i) {
    ArrayExpr<uint32_t> xs = fill(2, cast<uint32_t>(i));
    for (int k = 0; k < 100; ++k) xs = xs * xs;
    return sum(xs);
  };
  CHECK(gives(generate(3, squared), {0, 2, 0}));
}

TEST_CASE("a nested array may be filled element by element", "[nested]") {
  const auto filled = [](auto i) {
    ArrayExpr<int64_t> xs = fill(80, i);
    for (int k = 0; k < 70; ++k) xs = update(xs, k, k);
    return sum(xs);
  };
  CHECK(gives(generate(2, filled), {2415, 2425}));
}

TEST_CASE("matmul multiplies matrices and vectors", "[nested]") {
  for (const auto& [name, own] : strategies("nested")) {
    const auto f = own.compile([](ArrayExpr<int, 2> a, ArrayExpr<int, 2> b) { return matmul(a, transpose(b)); });
    for (const Shape<3>& shape : volume_shapes()) {
      const int64_t inner = shape[1];
      CAPTURE(name, shape[0], inner, shape[2]);
      const auto entry = [](int64_t k) { return noise_below(100, k) - 50; };
      const auto expected = tabulate(Shape<2>{shape[0], shape[2]}, [&](int64_t i, int64_t j) {
        int64_t total = 0;
        for (int64_t k = 0; k < inner; ++k) total += entry(i * inner + k) * entry(j * inner + k);
        return total;
      });
      CHECK(compare(f(by_position(Shape<2>{shape[0], inner}, entry), by_position(Shape<2>{shape[2], inner}, entry)),
                    expected));
    }
  }
  const Array<float, 2> m({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(gives(matmul(m, Array<float>{1, 0, -1}), {-2, -2}));
  CHECK(gives(matmul(Array<float>{1, -1}, m), {-3, -3, -3}));
  CHECK_FAILS_HERE(ShapeError, matmul(m, m));
  CHECK_THAT(message_of<ShapeError>([&] { evaluate(matmul(m, m)); }), contains("matmul of shapes [2, 3] and [2, 3]"));
}

TEST_CASE("a nested floating sum does not stall", "[nested][large]") {
  const auto ones = [](auto i) { return sum(fill(1 << 25, cast<float>(i + 1))); };
  CHECK(all_give(generate(2, ones), {33554432.0F, 67108864.0F}));
}

TEST_CASE("thresholds are set by name", "[nested]") {
  const Context own = make_context({.sizes = {{"nested.most_elements", 3}, {"nested.least_length", 0}}});
  const auto f = own.compile([](Expr<int> n) { return generate(n, [](auto i) { return sum(iota(i)); }); });
  CHECK(compare(f(2), {0, 0}));
  CHECK(compare(f(4), {0, 0, 1, 3}));
}

}  // namespace
}  // namespace keel::test
