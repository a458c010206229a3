// Stencils and `pad`, with every boundary, in one to three dimensions.
#include <algorithm>

#include "support/checks.hpp"

namespace keel::test {
namespace {

enum class Edge : uint8_t { clamp, mirror, wrap, constant, function };

constexpr std::array edges{Edge::clamp, Edge::mirror, Edge::wrap, Edge::constant, Edge::function};
constexpr int64_t outside = -77;

/// A value that tells all small indices apart. It works on host integers and on Exprs.
const auto label = [](auto... index) {
  std::common_type_t<decltype(index)...> value = 1;
  ((value = value * 1009 + index), ...);
  return value;
};

/// Calls `f` with the boundary. A function boundary gives the negated label of the index outside.
template <class F>
auto with_boundary(Edge edge, const F& f) {
  switch (edge) {
    case Edge::clamp: return f(Boundary::clamp);
    case Edge::mirror: return f(Boundary::mirror);
    case Edge::wrap: return f(Boundary::wrap);
    case Edge::constant: return f(Boundary::constant(outside));
    default: return f(Boundary::function([](auto... index) { return -label(index...); }));
  }
}

/// Walks an index back inside, one reflection or period at a time.
int64_t brought_inside(Edge edge, int64_t i, int64_t n) {
  if (edge == Edge::clamp || n == 1) return std::clamp<int64_t>(i, 0, n - 1);
  while (i < 0 || i >= n) {
    if (edge == Edge::wrap) i += i < 0 ? n : -n;
    if (edge == Edge::mirror) i = i < 0 ? -i : 2 * (n - 1) - i;
  }
  return i;
}

/// What a stencil sees at `index` of the array of labels.
template <std::size_t R>
int64_t seen(Edge edge, const Shape<R>& shape, Shape<R> index) {
  for (std::size_t k = 0; k < R; ++k) {
    if (index[k] >= 0 && index[k] < shape[k]) continue;
    if (edge == Edge::constant) return outside;
    if (edge == Edge::function) return -std::apply(label, index);
    index[k] = brought_inside(edge, index[k], shape[k]);
  }
  return std::apply(label, index);
}

/// Each neighbour has a weight of its own, so that no two can be swapped unseen.
template <std::size_t R>
void check_stencil(Edge edge, const std::vector<Shape<R>>& offsets, const std::vector<Shape<R>>& shapes) {
  const auto weighted = [&](auto at) {
    Expr<int64_t> result = 0;
    for (const Shape<R>& offset : offsets) result = result * 3 + std::apply(at, offset);
    return result;
  };
  const auto f = context().compile([&](ArrayExpr<int64_t, R> xs) {
    return with_boundary(edge, [&](const auto& boundary) { return stencil(xs, boundary, weighted); });
  });
  for (const Shape<R>& shape : shapes) {
    CAPTURE(static_cast<int>(edge), shape);
    const auto expected = [&](auto... centre) {
      int64_t result = 0;
      for (const Shape<R>& offset : offsets) {
        Shape<R> index{centre...};
        for (std::size_t k = 0; k < R; ++k) index[k] += offset[k];
        result = result * 3 + seen(edge, shape, index);
      }
      return result;
    };
    CHECK(compare(f(tabulate(shape, label)), tabulate(shape, expected)));
  }
}

TEST_CASE("a five-point stencil covers the interior and the edges", "[stencil][skeleton]") {
  check_stencil<2>(Edge::clamp, {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}}, {{37, 261}});
}

TEST_CASE("a stencil on a line is right for every boundary and length", "[stencil]") {
  std::vector<Shape<1>> shapes;
  for (const int64_t n : lengths()) shapes.push_back({n});
  for (const Edge edge : edges) check_stencil<1>(edge, {{-2}, {-1}, {0}, {1}, {5}}, shapes);
}

TEST_CASE("a stencil on a matrix is right for every boundary and shape", "[stencil]") {
  for (const Edge edge : edges) check_stencil<2>(edge, {{-1, -1}, {0, 0}, {0, 1}, {2, 0}, {1, -3}}, matrix_shapes());
}

TEST_CASE("a stencil on a volume is right for every boundary and shape", "[stencil]") {
  for (const Edge edge : edges) {
    check_stencil<3>(edge, {{-1, 0, 0}, {0, 1, 0}, {0, 0, -1}, {1, -2, 1}}, volume_shapes());
  }
}

TEST_CASE("offsets may be larger than the array, and need not include the centre", "[stencil]") {
  for (const Edge edge : edges) check_stencil<1>(edge, {{-1000}, {37}}, {{1}, {2}, {5}, {1000}, {5000}});
}

TEST_CASE("stencils on tiny arrays give the sums worked out by hand", "[stencil]") {
  const auto three = [](auto at) { return at(-1) + at(0) + at(1); };
  const auto five = [&](auto at) { return at(-2) + three(at) + at(2); };
  CHECK(gives(stencil(Array<int>{1, 2}, Boundary::mirror, five), {7, 8}));
  CHECK(gives(stencil(Array<int>{7}, Boundary::mirror, three), {21}));
}

TEST_CASE("several inputs give their smallest extents, and each keeps its own edges", "[stencil]") {
  const auto f = context().compile([](ArrayExpr<int64_t, 2> xs, ArrayExpr<int, 2> ys) {
    return stencil(xs, Boundary::wrap, ys, Boundary::mirror, [](auto x, auto y) {
      return std::array<Expr<int64_t>, 4>{x(1, 2), x(-1, -1), y(2, 1), y.index()[0] * 1000 + x.index()[1]};
    });
  });
  const std::vector<Shape<2>> shapes{{0, 3}, {1, 1}, {3, 5}, {5, 3}, {40, 129}, {33, 132}};
  for (const Shape<2>& a : shapes) {
    for (const Shape<2>& b : shapes) {
      CAPTURE(a, b);
      const auto expected = [&](int64_t i, int64_t j) {
        return std::array{seen(Edge::wrap, a, {i + 1, j + 2}), seen(Edge::wrap, a, {i - 1, j - 1}),
                          seen(Edge::mirror, b, {i + 2, j + 1}), i * 1000 + j};
      };
      CHECK(compare(f(tabulate(a, label), tabulate(b, [](int64_t i, int64_t j) { return int(label(i, j)); })),
                    tabulate(Shape<2>{std::min(a[0], b[0]), std::min(a[1], b[1])}, expected)));
    }
  }
}

TEST_CASE("a constant boundary may be compound, or computed", "[stencil]") {
  const auto next = [](auto at) { return at(1); };
  const Array<std::pair<float, uint8_t>> pairs{{1, 2}, {3, 4}};
  const Array<int> xs{5, 9, 1};
  CHECK(gives(stencil(pairs, Boundary::constant(std::pair{0.5, 9}), next), {{3, 4}, {0.5F, 9}}));
  CHECK(gives(stencil(xs, Boundary::constant(max(xs)), next), {9, 1, 9}));
}

TEST_CASE("a boundary applies to the stencil's input, not to what that was made from", "[stencil]") {
  const Array<int> xs{1, 2, 3, 4};
  const auto around = [](auto at) { return at(-1) * 100 + at(1); };
  CHECK(gives(stencil(12 / xs, Boundary::constant(0), around), {6, 1204, 603, 400}));
  CHECK(gives(stencil(slice(xs, Range{1, 3}), Boundary::clamp, around), {203, 203}));
}

TEST_CASE("a boundary function is used only outside the array", "[stencil]") {
  const auto checked = Boundary::function([](auto i) { return require(i == -1, 50, "called at {}", i); });
  CHECK(gives(stencil(Array<int>{1, 2, 3}, checked, [](auto at) { return at(-1); }), {50, 1, 2}));
}

TEST_CASE("pad shows the boundaries of [1 2 3 4] from two places outside", "[stencil]") {
  const Array<int> xs{1, 2, 3, 4};
  CHECK(gives(stack(pad(xs, 2, 2, Boundary::clamp), pad(xs, 2, 2, Boundary::mirror), pad(xs, 2, 2, Boundary::wrap)),
              {{1, 1, 1, 2, 3, 4, 4, 4}, {3, 2, 1, 2, 3, 4, 3, 2}, {3, 4, 1, 2, 3, 4, 1, 2}}));
  CHECK(gives(pad(Array<int>{}, 1, 1, Boundary::constant(9)), {9, 9}));
}

TEST_CASE("pad extends every axis as a stencil sees it", "[stencil]") {
  for (const Edge edge : edges) {
    const auto f = context().compile([&](ArrayExpr<int64_t, 2> xs, Expr<Shape<2>> before, Expr<Shape<2>> after) {
      return with_boundary(edge, [&](const auto& boundary) { return pad(xs, before, after, boundary); });
    });
    for (const Shape<2>& shape : {Shape<2>{1, 1}, {2, 3}, {33, 130}}) {
      for (const Shape<2>& before : {Shape<2>{0, 0}, {1, 9}}) {
        CAPTURE(static_cast<int>(edge), shape, before);
        const auto expected = [&](int64_t i, int64_t j) { return seen(edge, shape, {i - before[0], j - before[1]}); };
        CHECK(compare(f(tabulate(shape, label), before, Shape<2>{7, 0}),
                      tabulate(Shape<2>{before[0] + shape[0] + 7, before[1] + shape[1]}, expected)));
      }
    }
  }
}

TEST_CASE("steps of the heat equation have the interpreter's bits", "[stencil]") {
  const auto grid = by_position(Shape<2>{67, 131}, [](int64_t at) { return static_cast<float>(noise(at)) / 1e7F; });
  for (const int steps : {1, 2, 11}) {
    CAPTURE(steps);
    const auto heated = for_loop(0, steps, grid, [](auto, auto u) {
      return stencil(u, Boundary::clamp, [](auto at) {
        return at(0, 0) + 0.2F * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0));
      });
    });
    CHECK(compare_with_interpreter(context(), heated));
  }
}

}  // namespace
}  // namespace keel::test
