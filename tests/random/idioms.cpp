// Recipes for the forms that the planner has special kernels for, and that single steps would seldom add up to.
#include "keel/keel.hpp"
#include "random/operands.hpp"
#include "random/operators.hpp"

namespace keel::test::generator {
namespace {

using detail::AxisSlice;
using detail::Reduction;

Values plain_map(Writer& writer, Dice& dice, const Extents& shape, const Values& fields) {
  const auto f = [&, own = dice.fork()](Fields x) { return function(writer, own, shape, x, {}, Level::plain); };
  return detail::map(std::array{Fields(fields)}, f, writer.at());
}

/// As in softmax: folds of each row, and maps that use their results.
Made row_passes(Writer& writer, Dice& dice) {
  Thing xs = writer.array(dice, 2);
  for (std::int64_t passes = dice.between(1, 3); passes > 0; --passes) {
    std::optional<Dice> own = writer.part(dice);
    if (!own) continue;
    const Operator op = any_operator(writer, *own, xs);
    const Values totals =
        detail::fold(op.operands.fields, along_axis(-1), op.other(writer, *own), op.combine, writer.at());
    const Values beside = detail::replicate(totals, -1, extents_of(xs).back(), writer.at());
    xs = {plain_map(writer, *own, xs.shape, {xs.fields[0], beside.back()}), xs.shape};
  }
  if (!dice.one_in(3)) return xs;
  // As in a step of gradient descent, which sums over all the rows.
  return Thing{detail::reduce(Reduction::sum, Values{blend(Type::i32, xs.fields)}, along_axis(0), writer.at()),
               {xs.shape.begin() + 1, xs.shape.end()}};
}

/// Histograms, folds and a map of one array.
Made siblings(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  for (std::int64_t count = dice.between(2, 3); count > 0; --count) {
    std::optional<Dice> own = writer.part(dice);
    if (!own) continue;
    const std::int64_t bins = own->one_of({1, 7, 256, 5000});
    const Value x = as(Type::i32, own->one_of(xs.fields));
    if (own->one_in(3)) {
      writer.add(*own, "sum", {detail::reduce(Reduction::sum, Values{x}, {}, writer.at())});
    } else {
      writer.add(*own, "histogram",
                 {{detail::histogram(compute(Op::floor_mod, x, integer(bins)), integer(bins), writer.at())}, {{bins}}});
    }
  }
  return Thing{plain_map(writer, dice, xs.shape, xs.fields), xs.shape};
}

Value row_of(const Value& matrix, const Value& row) {
  return detail::slice(Values{matrix}, std::array{AxisSlice{AxisSlice::Kind::index, row}, AxisSlice{}}, {})[0];
}

/// As in k-means: for each row, the best of its folds with each row of another matrix.
Made nearest_row(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, writer.array(dice, 2, 2));
  const Type type = dice.one_of({Type::i32, Type::f32, Type::f64});
  const std::int64_t count = any_extent(dice, std::min<std::int64_t>(writer.room() / volume(xs.shape), 20)) + 1;
  const Value points = xs.is_tame ? as(type, xs.fields[0]) : tamed(type, xs.fields[0]);
  Dice data = dice.fork();
  const Value centres = any_data(data, type, std::array{count, xs.shape[1].most}, true);
  const Reduction best = dice.one_of({Reduction::argmin, Reduction::max});
  const auto for_point = [&](Fields p) {
    const auto distance = [&](Fields c) {
      const Value larger = compute(Op::max, row_of(points, p[0]), row_of(centres, c[0]));
      return detail::reduce(Reduction::sum, Values{larger}, {}, writer.at());
    };
    return detail::reduce(best, detail::generate(Values{integer(count)}, distance, writer.at()), {}, writer.at());
  };
  return Thing{detail::generate(Values{extents_of(xs)[0]}, for_point, writer.at()), {xs.shape[0]}};
}

/// As in n-body: for each element, folds over all of another array.
Made all_pairs(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const auto for_element = [&](Fields x) {
    return writer.enter(Level::inside, volume(xs.shape), [&] {
      const Thing ys = writer.array(dice, 1, 1);
      writer.add(dice, "element", {{x[0]}});
      const Value mixed = blend(type_of(ys.fields[0]), Values{ys.fields[0], x[0]});
      const Thing pairs{plain_map(writer, dice, ys.shape, joined(ys.fields, Values{mixed})), ys.shape};
      Values totals;
      for (std::int64_t folds = dice.between(1, 2); folds > 0; --folds) {
        const Operator op = any_operator(writer, dice, pairs);
        totals.push_back(detail::fold(op.operands.fields, {}, op.other(writer, dice), op.combine, writer.at()).back());
      }
      return totals;
    });
  };
  return Thing{detail::map(std::array{Fields(xs.fields)}, for_element, writer.at()), xs.shape};
}

/// For each row, a system that is far from singular and whose solution is small integers. So rounding makes it exact.
Made linear_system(Writer& writer, Dice& dice) {
  using Vector = ArrayExpr<double>;
  const Thing xs = writer.array(dice, 2, 2);
  const std::int64_t side = std::min(xs.shape[1].most, dice.one_of<std::int64_t>({3, 8, 17})),
                     kind = dice.between(0, 2);
  if (volume(xs.shape) * side * side > writer.room()) return std::nullopt;
  const auto digits = detail::make_array_expr<double, 2>(
      Values{as(Type::f64, compute(Op::floor_mod, blend(Type::i32, xs.fields), integer(5)))});
  const auto rounded = vmap(digits, [&](const Vector& row) -> Vector {
    const auto n = min(row.size(), side);
    const Vector x = slice(row, Range{0, n});
    const auto a = generate({n, n}, [&](auto i, auto j) {
      return select(i == j, 80.0, select(kind < 2 || abs(i - j) == 1, abs(x(i) - x(j)), 0.0));
    });
    const auto band = [&](int k) { return generate(n, [&](auto i) { return a(i, clamp(i + k, 0, n - 1)); }); };
    if (kind == 0) return solve(a, matmul(a, x));
    if (kind == 1) return matmul(matmul(cholesky(a), transpose(cholesky(a))), x);
    return solve_tridiagonal(band(-1), band(0), band(1), matmul(a, x));
  });
  return Thing{joined(detail::fields_of(cast<int>(round(rounded)))), {xs.shape[0], {side, dice.bits()}}};
}

}  // namespace

Recipes idiom_recipes() {
  return {{"row passes", row_passes, {6, 0, 0}},
          {"siblings", siblings, {3, 0, 0}},
          {"nearest row", nearest_row, {3, 0, 0}},
          {"linear system", linear_system, {2, 0, 0}},
          {"all pairs", all_pairs, {6, 0, 0}}};
}

}  // namespace keel::test::generator
