// `std::optional` and `std::variant` as elements, and `match`.
#include <algorithm>
#include <concepts>

#include "support/checks.hpp"

namespace keel::test {

/// Its default is not zero, which the fields of an alternative that is not held must be all the same.
struct Disc {
  float radius = 1;
  friend bool operator==(const Disc&, const Disc&) = default;
};

struct Blank {
  friend bool operator==(const Blank&, const Blank&) = default;
};

using Figure = std::variant<Blank, Disc, std::pair<int, int>>;

struct Sketch {
  std::optional<Figure> figure;
  std::array<std::optional<int8_t>, 2> marks;
  friend bool operator==(const Sketch&, const Sketch&) = default;
};

}  // namespace keel::test

KEEL_STRUCT(keel::test::Disc, radius);
KEEL_STRUCT(keel::test::Sketch, figure, marks);

namespace keel::test {
namespace {

using std::nullopt;
using MaybeInt = std::optional<int>;
using Reading = std::variant<std::monostate, int, float>;

Figure figure_at(int64_t i) {
  const int k = static_cast<int>(i % 7);
  return i % 3 == 0 ? Figure(Blank{}) : i % 3 == 1 ? Figure(Disc{static_cast<float>(k)}) : Figure(std::pair{k, 2});
}

Sketch sketch_at(int64_t i) {
  Sketch sketch;
  if (i % 4 != 0) sketch.figure = figure_at(i);
  sketch.marks[i % 2] = static_cast<int8_t>(i);
  return sketch;
}

TEST_CASE("choices nested in structs and arrays go through the host and a kernel", "[elements]") {
  const auto reversed = context().compile([](const ArrayExpr<Sketch>& xs) { return reverse(xs); });
  for (const int64_t n : {0, 1, 1027})
    CHECK(reversed(tabulate(n, sketch_at)).to_vector() ==
          values_of(n, [&](int64_t i) { return sketch_at(n - 1 - i); }));
  CHECK(tabulate(5, sketch_at).at(2) == sketch_at(2));
  CHECK(context().run(Expr<Sketch>(sketch_at(5))) == sketch_at(5));
}

TEST_CASE("an optional is made from a value, from nullopt, or from a narrower optional", "[elements]") {
  const Array<int> xs{3, -1, 0};
  STATIC_REQUIRE(std::same_as<decltype(select(xs >= 0, xs, nullopt)), ArrayExpr<MaybeInt>>);
  CHECK(gives(select(xs >= 0, xs, nullopt), {3, nullopt, 0}));
  CHECK(gives(select(xs(0) > 0, xs, nullopt), {3, -1, 0}));
  CHECK(gives(ArrayExpr<MaybeInt>(xs), {3, -1, 0}));
  CHECK(gives(ArrayExpr<std::optional<int64_t>>(Array<MaybeInt>{nullopt, 4}), {nullopt, 4}));
  CHECK(gives(map(xs, [](auto x) { return std::optional{x}; }), {3, -1, 0}));
  CHECK(gives(Expr<MaybeInt>(nullopt), nullopt));
  CHECK(gives(Expr<std::optional<Disc>>(Disc{2}), Disc{2}));
  CHECK(context().run(Expr<std::optional<MaybeInt>>(Expr<MaybeInt>(nullopt))).has_value());
  CHECK(gives(generate(4, [&](auto i) { return select(i < 3, xs(i), nullopt); }), {3, -1, 0, nullopt}));
  CHECK(gives(pad(select(xs > 0, xs, nullopt), 0, 1, Boundary::constant(MaybeInt(7))), {3, nullopt, nullopt, 7}));
}

TEST_CASE("a variant is made from the alternative that a value fits best", "[elements]") {
  CHECK(gives(Expr<Reading>(std::monostate{}), Reading()));
  CHECK(gives(Expr<Reading>(Expr<int8_t>(3)), Reading(3)));
  CHECK(gives(Expr<Reading>(int64_t{3}), Reading(3)));
  CHECK(gives(Expr<Reading>(2.5), Reading(2.5F)));
  CHECK(gives(Expr<Figure>(Blank{}), Figure()));
  CHECK(gives(Expr<Figure>(std::pair{Expr<int>(1), 2}), Figure(std::pair{1, 2})));

  using Twice = std::variant<int, int>;
  const std::variant<Expr<int>, Expr<int>> second(std::in_place_index<1>, 5);
  CHECK(gives(Expr<Twice>(second), Twice(std::in_place_index<1>, 5)));

  const Array<Reading> readings{1, 2.0F, {}};
  CHECK(gives(select(iota(3) == 0, 0.5, readings), {0.5F, 2.0F, {}}));
}

TEST_CASE("choices are equal if they hold the same, however they were made", "[elements]") {
  const Array<int> xs{3, -1, -2};
  const auto positive = select(xs > 0, xs, nullopt);
  CHECK(gives(positive == nullopt, {false, true, true}));
  CHECK(gives(3 != positive, {false, true, true}));
  CHECK(gives(positive == MaybeInt(3), {true, false, false}));
  CHECK(gives(positive(0) == xs(0), true));
  CHECK(gives(unique(positive), {3, nullopt}));
  CHECK(gives(Array<Figure>{Blank{}, Disc{}} == Expr<Figure>(Blank{}), {true, false}));
  CHECK(gives(Array<Reading>{0, 0.0F, {}} == 0, {true, false, false}));
}

TEST_CASE("choices sort as the standard library's do", "[elements]") {
  auto values = values_of(200, [](int64_t i) {
    const int k = noise_below(9, i) - 4;
    const Reading reading = i % 3 == 0 ? Reading() : i % 3 == 1 ? Reading(k) : Reading(static_cast<float>(k));
    return i % 7 == 0 ? nullopt : std::optional(reading);
  });
  const auto distinct = unique(sort(Array<std::optional<Reading>>(values)));
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  CHECK(context().run(distinct).to_vector() == values);
}

TEST_CASE("match runs the function of the alternative that is held", "[elements]") {
  const auto area = [](auto figure) {
    return match(
        figure, [] { return 0; }, [](auto disc) { return 3 * disc.radius * disc.radius; },
        [](auto sides) { return cast<float>(get<0>(sides) * get<1>(sides)); });
  };
  const auto expected = [](int64_t i) {
    const auto k = static_cast<float>(i % 7);
    return i % 3 == 0 ? 0 : i % 3 == 1 ? 3 * k * k : 2 * k;
  };
  CHECK(gives(map(tabulate(100, figure_at), area), tabulate(100, expected)));
}

TEST_CASE("match takes one function for each of many alternatives, which may be generic", "[elements]") {
  using Any = std::variant<std::monostate, bool, int8_t, int16_t, int, int64_t, double>;
  const auto size = [](auto x) { return static_cast<int>(sizeof(detail::unwrap_t<decltype(x)>)); };
  const auto size_of_any = [&](auto x) { return match(x, size, size, size, size, size, size, size); };
  CHECK(gives(map(Array<Any>{{}, int16_t{1}, 1, 1.0}, size_of_any), {1, 2, 4, 8}));
}

TEST_CASE("only the function that match chooses can fail", "[elements]") {
  const auto share = [](auto x) {
    return match(
        x, [](auto n) { return 12 / n; }, [] { return nullopt; });
  };
  CHECK(gives(map(Array<MaybeInt>{4, nullopt}, share), {3, nullopt}));
  CHECK_THROWS_AS(evaluate(map(Array<MaybeInt>{0}, share)), ArithmeticError);
}

TEST_CASE("match chooses among arrays, by an argument of a compiled function", "[elements]") {
  const auto front = context().compile([](const ArrayExpr<int>& xs, const Expr<MaybeInt>& limit) {
    return match(
        limit,
        [&](auto n) {
          return std::tuple{slice(xs, Range{0, n}), limit};
        },
        [&] {
          return std::tuple{xs, -1};
        });
  });
  const Array<int> xs{1, 2, 3};
  CHECK(compare(front(xs, 2), {{1, 2}, 2}));
  CHECK(compare(front(xs, nullopt), {{1, 2, 3}, -1}));
  CHECK(compare(front(xs, MaybeInt(0)), {Array<int>(), 0}));
}

TEST_CASE("folds, scans, branches and loops carry choices", "[elements]") {
  const auto latest = [](auto a, auto b) { return select(b == nullopt, a, b); };
  const auto gaps = tabulate(3000, [](int64_t i) { return i % 100 == 5 ? MaybeInt(i) : nullopt; });
  const auto filled = tabulate(3000, [](int64_t i) { return i < 5 ? nullopt : MaybeInt((i - 5) / 100 * 100 + 5); });
  CHECK(gives(inclusive_scan(gaps, latest), filled));
  CHECK(gives(fold(gaps, nullopt, latest), 2905));

  const auto root = [](auto x) {
    return for_loop(0, 10, std::optional<int64_t>(), [&](auto i, auto found) {
      return cond(
          i * i == x, [&] { return i; }, [&] { return found; });
    });
  };
  CHECK(gives(map(Array<int>{49, 50}, root), {7, nullopt}));
}

}  // namespace
}  // namespace keel::test
