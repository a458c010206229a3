// Compiled and loaded functions as parts of an expression.
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace keel::test {
namespace {

using Vector = ArrayExpr<int>;
using Ints = Array<int>;

/// The same function, by way of a file.
template <class Signature>
Function<Signature> reloaded(const Function<Signature>& f) {
  const Folder folder;
  f.save(folder / "f.keel");
  return context().load<Signature>(folder / "f.keel");
}

/// Runs `check` on `f` as it is compiled, and as it is loaded.
template <class F, class Check>
void for_both_origins(const F& f, const Check& check) {
  const auto compiled = context().compile(f);
  check(compiled);
  check(reloaded(compiled));
}

TEST_CASE("a Function with every kind of array operation becomes part of an expression") {
  const Ints table{10, 20, 30};
  const auto pipeline = [&](const Vector& xs) {
    const auto kept = sort(filter(xs, xs > 0));
    const auto smoothed = stencil(kept, Boundary::clamp, [](auto at) { return at(-1) + at(1); });
    const auto binned = scatter(table, kept % 3, smoothed, std::plus<>{});
    const auto grown = while_loop(
        update(binned, 0, 1), [](auto ys) { return ys.size() < 5; },
        [](auto ys) { return concatenate(ys, reverse(ys)); });
    return cond(
        kept.size() > 0,
        [&] {
          return reshape(inclusive_scan(grown, std::plus<>{}), {2, 3});
        },
        [&] {
          return fill({1, 1}, 0);
        });
  };
  for_both_origins(pipeline, [](const auto& f) {
    // Kept are 2, 4 and 6, which smooth to 6, 8 and 10. The bins become 1, 28 and 36.
    CHECK(gives(f(Ints{3, -1, 1, 2} * 2) + 1, {{2, 30, 66}, {102, 130, 131}}));
    CHECK(gives(f(-Ints{1}), Array<int, 2>({1, 1}, {0})));
  });
}

TEST_CASE("a Function of scalars with loops, folds and captured arrays runs inside a scalar function") {
  const Ints table{1, 10, 100};
  const auto scalar = [&](const Expr<int>& n) {
    const auto factorial = for_loop(1, n + 1, int64_t{1}, [](auto i, auto product) { return product * i; });
    return factorial + sum(slice(table, Range{0, n})) + table(n - 1) * max(table);
  };
  for_both_origins(scalar, [](const auto& f) {
    CHECK(gives(map(Ints{1, 3}, [&](auto n) { return f(n); }), {1 + 1 + 100, 6 + 111 + 10000}));
    CHECK(gives(f(max(Ints{1, 2})), 2 + 11 + 1000));
  });
}

TEST_CASE("a Function of folds may take arrays that depend on a scalar function's arguments") {
  const auto summary = [](const ArrayExpr<int, 2>& block, const Expr<int>& modulus) {
    const auto wrapped = [&](auto a, auto b) { return (a + b) % modulus; };
    const auto pieces = sum(slice(block, 0, Range{}), Segments::from_offsets(Ints{0, 1, 2}));
    return std::tuple{fold(block, 0, wrapped), argmax(sum(block, Axis{0})), pieces(1), slice(block, 1, 0)()};
  };
  for_both_origins(summary, [](const auto& f) {
    const Array<int, 3> blocks{{{1, 2}, {3, 4}}, {{9, 0}, {5, 6}}};
    const auto each = generate(2, [&](auto i) { return f(slice(blocks, i, Range{}, Range{}), cast<int>(i) + 7); });
    CHECK(gives(each, {{10 % 7, 1, 2, 3}, {20 % 8, 0, 0, 5}}));
  });
  for_both_origins([](const Vector& xs) { return max(xs); },
                   [](const auto& f) {
                     const Ints xs{4, 7};
                     const auto prefix = [&](auto n) { return f(slice(xs, Range{0, n})); };
                     CHECK(gives(generate(3, [&](auto n) { return select(n > 0, prefix(n), -1); }), {-1, 4, 7}));
                     CHECK_THROWS_AS(evaluate(generate(3, prefix)), ShapeError);
                     CHECK_THROWS_AS(evaluate(generate(1, [&](auto n) { return prefix(n + 3); })), IndexError);
                   });
}

TEST_CASE("a Function's checks name its own lines, and a guard around the call covers them") {
  const int line = __LINE__ + 1;
  const auto share = [](const Expr<int>& n) { return 12 / n; };
  for_both_origins(share, [&](const auto& f) {
    const Ints xs{4, 0};
    CHECK(gives(map(xs, [&](auto x) { return select(x != 0, f(x), -1); }), {3, -1}));
    const auto unguarded = [&] { evaluate(map(xs, [&](auto x) { return f(x); })); };
    CHECK_THAT(message_of<ArithmeticError>(unguarded), contains(place(__FILE__, line)));
  });
}

TEST_CASE("Arrays, host values and narrower expressions mix in one call") {
  const auto axpy = [](const Expr<double>& a, const ArrayExpr<double>& xs, const ArrayExpr<double>& ys) {
    return a * xs + ys;
  };
  for_both_origins(axpy, [](const auto& f) {
    const Array<float> xs{1, 2};
    const Array<double> ys{10, 20};
    CHECK(gives(f(3, xs * 2, ys), {16, 32}));
    CHECK(gives(f(sum(xs), ys, ys), {40, 80}));
    CHECK(
        compare(context().compile([&](const ArrayExpr<double>& zs) { return f(1, f(2, zs, ys), zs); })(ys), {40, 80}));
  });
}

TEST_CASE("a loaded Function takes and gives choices and states") {
  using Limit = std::optional<int>;
  const auto capped = [](const std::pair<Vector, Expr<Limit>>& x) {
    const auto capped_by = [&](auto limit) { return min(x.first, limit); };
    return std::pair{match(x.second, capped_by, [&] { return x.first; }), x.second};
  };
  for_both_origins(capped, [](const auto& f) {
    CHECK(compare(f(std::pair{Ints{1, 5}, 3}), {{1, 3}, 3}));
    CHECK(gives(f(std::pair{Ints{1, 5} * 2, std::nullopt}), {{2, 10}, std::nullopt}));
  });
}

TEST_CASE("a call fuses with the expression around it", "[planned][alone]") {
  for_both_origins([](const Vector& xs) { return xs + 1; },
                   [](const auto& f) {
                     const Ints xs = context().run(fill(1000, 1));
                     const auto before = context().stats().kernels_launched;
                     CHECK(context().run(f(xs * 2) * 3).at(0) == 9);
                     CHECK(context().stats().kernels_launched - before == 1);
                   });
}

}  // namespace
}  // namespace keel::test
