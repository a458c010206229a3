// Recipes for the forms that the planner has special kernels for, and that single steps would seldom add up to.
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
  return xs;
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

}  // namespace

Recipes idiom_recipes() {
  return {{"row passes", row_passes, {6, 0, 0}},
          {"siblings", siblings, {3, 0, 0}},
          {"nearest row", nearest_row, {3, 0, 0}},
          {"all pairs", all_pairs, {6, 0, 0}}};
}

}  // namespace keel::test::generator
