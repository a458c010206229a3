// Recipes that have several spellings. The interpreter runs the first, and the device any.
#include "random/grids.hpp"
#include "random/operators.hpp"

namespace keel::test::generator {
namespace {

Made neighbours(Writer& writer, Dice& dice) {
  return of_neighbours(writer, dice, with_elements(writer, dice, any_grid(writer, dice, 1)), {});
}

Made coefficients(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Values k = spread_like(xs, Values{operand(writer, dice, xs.shape, any_type(dice))});
  const bool is_input = writer.spelling(dice, {"a second input", "the index"}) == 0;
  std::vector<detail::StencilTrace::Input> inputs{{xs.fields, any_edge(writer, dice, xs)}};
  if (is_input) inputs.push_back({k, {}});
  detail::StencilTrace trace(inputs, writer.at());
  const auto f = [&](Fields) {
    const Values near = trace.read(0, collect(xs.shape, [&](Extent) { return dice.between(-1, 1); }));
    const Values own =
        is_input ? trace.read(1, std::vector<std::int64_t>(xs.rank())) : detail::read(k, trace.index(), writer.at());
    return function(writer, dice.fork(), xs.shape, joined(near, own), {}, Level::plain);
  };
  return Thing{trace.run(f), xs.shape};
}

/// Each element with the fold of its row or its column.
Made line_totals(Writer& writer, Dice& dice) {
  const Operator op = any_operator(writer, dice, writer.array(dice, 2, 2));
  const Thing& xs = op.operands;
  const Values initial = op.other(writer, dice), extents = extents_of(xs);
  const std::size_t axis = dice.one_in(3) ? 0 : 1;
  const Values totals =
      detail::fold(xs.fields, along_axis(static_cast<std::int64_t>(axis)), initial, op.combine, writer.at());
  const auto nested = [&](Fields index) {
    std::array<AxisSlice, 2> line;
    line[1 - axis] = {AxisSlice::Kind::index, index[1 - axis]};
    return detail::fold(detail::slice(xs.fields, line, writer.at()), {}, initial, op.combine, writer.at());
  };
  const auto by_index = [&](Fields index) { return detail::read(totals, index.subspan(1 - axis, 1), writer.at()); };
  Values beside, thin = extents;
  thin[axis] = integer(1);
  switch (writer.spelling(dice, {"replicate", "broadcast_to", "an index", "a nested fold"})) {
    case 0: beside = detail::replicate(totals, static_cast<std::int64_t>(axis), extents[axis], writer.at()); break;
    case 1: beside = detail::broadcast_to(detail::reshape(totals, thin, writer.at()), extents, writer.at()); break;
    case 2: beside = detail::generate(extents, by_index, writer.at()); break;
    default: beside = detail::generate(extents, nested, writer.at());
  }
  return Thing{{blend(type_of(xs.fields[0]), Values{xs.fields[0], beside.back()})}, xs.shape};
}

Made conditional_write(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, writer.array(dice));
  const Value holds = condition(writer, dice, {});
  std::vector<AxisSlice> place;
  for (const Value& extent : extents_of(xs))
    place.push_back(dice.one_in(4) ? AxisSlice{}
                                   : AxisSlice{AxisSlice::Kind::index, index_below(writer, dice, {}, extent)});
  const Values values =
      collect(xs.fields, [&](const Value& field) { return operand(writer, dice, {}, type_of(field)); });
  const auto written = [&](Fields) { return detail::update(xs.fields, place, values, writer.at()); };
  const auto either = [&](Values chosen, Fields otherwise) {
    for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = choose(holds, chosen[k], otherwise[k]);
    return chosen;
  };
  switch (writer.spelling(dice, {"cond", "select", "select of the values"})) {
    case 0:
      return Thing{detail::branch(
                       holds, {{xs.fields.size()}, true}, written, [&](Fields) { return xs.fields; }, writer.at()),
                   xs.shape};
    case 1: return Thing{either(written({}), xs.fields), xs.shape};
    default:
      return Thing{
          detail::update(xs.fields, place, either(values, detail::slice(xs.fields, place, writer.at())), writer.at()),
          xs.shape};
  }
}

/// Of integers, whose products do not depend on their brackets, or up to a cube.
Made power(Writer& writer, Dice& dice) {
  const Thing xs = subject(writer, dice);
  const Type type = dice.one_of({Type::i8, Type::u16, Type::i32, Type::i64, Type::f32, Type::f64});
  const Value x = as(type, xs.fields[0]);
  const std::int64_t n = dice.between(1, is_floating(type) ? 3 : 9);
  if (writer.spelling(dice, {"products", "pow"}) == 1)
    return Thing{{detail::whole_power(x, integer(n), writer.at())}, xs.shape};
  Value product = x;
  for (std::int64_t k = 1; k < n; ++k) product = compute(Op::multiply, product, x);
  return Thing{{product}, xs.shape};
}

}  // namespace

Recipes spelling_recipes() {
  return {{"neighbours", neighbours, {8, 0, 0}},
          {"coefficients", coefficients, {3, 0, 0}},
          {"line totals", line_totals, {5, 0, 0}},
          {"conditional write", conditional_write, {4, 0, 0}},
          {"power", power, {1, 1, 1}}};
}

}  // namespace keel::test::generator
