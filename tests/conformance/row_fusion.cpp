// Folds of rows, and the maps that use their results, give the same values as one kernel and as several.
#include "support/checks.hpp"

namespace keel::test {
namespace {

template <class X, class Like>
auto along_rows(const X& folded, const Like& like) {
  constexpr int last = Like::rank - 1;
  return replicate(folded, Axis{last}, like.extent(last));
}

/// Against the interpreter, with every strategy. Forced, it takes at most so many launches.
template <class T, std::size_t R, class Program>
void check_rows(const std::vector<Shape<R>>& shapes, Tolerance tolerance, const Program& program,
                int64_t launches = 1) {
  const auto typed = [&](const ArrayExpr<T, R>& xs) { return program(xs); };
  const auto expected = Context({.device = "interpreter"}).compile(typed);
  for (const Strategy& strategy : strategies("tiles")) {
    const auto function = strategy.context.compile(typed);
    for (const Shape<R>& shape : shapes) {
      CAPTURE(strategy.name, shape.front(), shape.back());
      const auto xs = by_position(shape, [](int64_t i) { return static_cast<T>(noise_below(1000, i) / 64.0); });
      const int64_t before = strategy.context.stats().kernels_launched;
      CHECK(compare(function(xs), expected(xs), tolerance));
      if (strategy.name == "on" && size_of(shape) > 1 && shape.back() <= 8192 && is_alone())
        CHECK(strategy.context.stats().kernels_launched <= before + launches);
    }
  }
}

const std::vector<Shape<2>> shapes{{0, 5}, {1, 1}, {301, 3}, {70, 17}, {9, 515}, {3, 4096}, {2, 4097}, {4, 17001}};
constexpr Tolerance rounding{.relative = 1e-5, .absolute = 1e-5};

const auto softmax = [](const auto& xs) {
  const auto weights = exp(xs - along_rows(max(xs, Axis{1}), xs));
  return weights / along_rows(sum(weights, Axis{1}), xs);
};

TEST_CASE("softmax is one kernel", "[rows][planned][skeleton]") {
  check_rows<float, 2>({{5, 3}, {2, 700}}, rounding, softmax);
}

TEST_CASE("softmax is right for rows of any length", "[rows][planned]") {
  check_rows<float>(shapes, rounding, softmax);
}

TEST_CASE("a normalisation may also give what it found for each row", "[rows][planned]") {
  check_rows<double, 3>({{2, 3, 1001}, {5, 1, 2}}, rounding, [](const auto& xs) {
    const auto scale = rsqrt(variance(xs, Axis{2}) + 0.01);
    const auto gains = generate(xs.shape(), [](auto, auto, auto k) { return cast<double>(k % 3); });
    return std::tuple{(xs - along_rows(mean(xs, Axis{2}), xs)) * along_rows(scale, xs) * gains, scale};
  });
}

TEST_CASE("folds of a row keep their order, and a fold may come last", "[rows][planned]") {
  check_rows<uint8_t>(shapes, {}, [](const auto& xs) {
    const auto beyond = map(xs, along_rows(argmax(xs, Axis{1}), xs), [](auto x, auto place) { return x > place % 16; });
    return std::tuple{beyond, argmin(cast<int>(beyond), Axis{1})};
  });
}

TEST_CASE("a row that several folds and a result need is computed once", "[rows][planned]") {
  check_rows<float, 2>({{301, 3}, {9, 515}}, rounding, [](const auto& xs) {
    const auto hidden = exp(xs / 16) + sin(xs);
    const auto scale = reshape(rsqrt(mean(hidden * hidden, Axis{1})), {xs.extent(0), 1});
    return std::tuple{hidden, hidden * broadcast_to(scale, xs.shape())};
  });
}

TEST_CASE("a row may have several axes", "[rows][planned]") {
  check_rows<float, 3>({{40, 3, 5}, {3, 20, 31}}, rounding, [](const auto& xs) {
    const auto means = mean(xs, Axes{1, 2});
    return generate(xs.shape(), [&](auto n, auto i, auto j) { return xs(n, i, j) - means(n); });
  });
}

TEST_CASE("folds over all rows share the pass with the folds of each row", "[rows][planned][skeleton]") {
  const auto totals = [](const auto& xs) {
    constexpr int last = std::remove_cvref_t<decltype(xs)>::rank - 1;
    const auto errors = sum(xs, Axis{last}) % 7 - 3;
    const auto scaled = xs * along_rows(errors, xs);
    if constexpr (last == 1) return std::tuple{sum(scaled, Axis{0}), min(scaled, Axis{0}), max(errors)};
    if constexpr (last == 2) return sum(scaled, Axes{0, 1});
  };
  check_rows<int64_t, 2>({{2, 1}, {7, 100}, {1003, 5}, {70, 515}}, {}, totals, 5);
  check_rows<int64_t, 3>({{11, 13, 50}}, {}, totals, 3);
}

TEST_CASE("a map that reads the fold of another row waits for it", "[rows][planned]") {
  const auto xs = by_position(Shape<2>{40, 40}, [](int64_t i) { return noise_below(99, i); });
  for (const Strategy& strategy : strategies("tiles")) {
    CHECK(compare_with_interpreter(strategy.context, xs - along_rows(reverse(max(xs, Axis{1})), xs)));
    CHECK(compare_with_interpreter(strategy.context, xs - replicate(max(xs, Axis{1}), Axis{0}, 40)));
  }
}

}  // namespace
}  // namespace keel::test
