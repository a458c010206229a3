// Recipes that gather, scatter and filter whole slices along an axis.
#include "random/operands.hpp"
#include "random/operators.hpp"

namespace keel::test::generator {
namespace {

/// An array of rank 1 that is as long as an axis of `xs`.
Thing beside_axis(Writer& writer, Dice& dice, const Thing& xs, std::int64_t axis) {
  const Extents shape{xs.shape[axis]};
  if (const Made found = writer.pick(dice, [&](const Thing& ys) { return ys.shape == shape; })) return *found;
  const Value seed = operand(writer, dice, {}, Type::i64);
  const auto element = [&](Fields i) { return Values{as(Type::u16, detail::random_bits(seed, i[0], writer.at()))}; };
  return {detail::generate(Values{extents_of(xs)[axis]}, element, writer.at()), shape};
}

/// An index whose item for one axis is looked up in `places`.
Values redirected(const Writer& writer, Fields index, std::int64_t axis, const Value& places) {
  return with_item(index, axis, as(Type::i64, detail::read(Values{places}, Values{index[axis]}, writer.at())[0]));
}

Values gathered_by_elements(const Writer& writer, const Thing& xs, const Value& indices, std::int64_t axis) {
  return tabulate(writer, with_item(extents_of(xs), axis, detail::shape_of(indices, {})[0]), [&](Fields index) {
    return detail::read(xs.fields, redirected(writer, index, axis, indices), writer.at());
  });
}

Made gather(Writer& writer, Dice& dice) {
  const Thing xs = with_elements(writer, dice, writer.array(dice));
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  Thing places = writer.array(dice, 1, 1);
  if (volume(with_item(xs.shape, axis, places.shape[0])) > writer.room()) places = beside_axis(writer, dice, xs, axis);
  const Value inside = compute(Op::floor_mod, as(Type::i64, places.fields[0]), extents_of(xs)[axis]);
  const Value indices = as(dice.one_of({Type::i32, Type::u32, Type::i64, Type::u64}), inside);
  return Thing{writer.writes_definitions() ? gathered_by_elements(writer, xs, indices, axis)
                                           : detail::gather_slices(xs.fields, indices, axis, writer.at()),
               with_item(xs.shape, axis, places.shape[0]), xs.is_tame};
}

Made filter(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  const Value numbers = as(Type::i32, beside_axis(writer, dice, xs, axis).fields[0]);
  const Value keep = compute(Op::less, compute(Op::bit_and, numbers, integer(7)), integer(dice.between(0, 8)));
  const Extents shape = with_item(xs.shape, axis, {xs.shape[axis].most, dice.bits()});
  if (!writer.writes_definitions())
    return Thing{detail::filter_slices(xs.fields, keep, axis, writer.at()), shape, xs.is_tame};
  const Values all = tabulate(writer, Values{extents_of(xs)[axis]}, [](Fields i) { return joined(i); });
  return Thing{gathered_by_elements(writer, xs, detail::filter(all, keep, false, writer.at())[0], axis), shape,
               xs.is_tame};
}

Made scatter(Writer& writer, Dice& dice) {
  const Operator op = any_operator(writer, dice, writer.array(dice), true);
  const Thing& xs = op.operands;
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  Extents length{{any_extent(dice, writer.room() / volume(with_item(xs.shape, axis, {1})))}};
  const Values extents = with_item(extents_of(xs), axis, varied_extents(writer, dice, length)[0]);
  const Extents shape = with_item(xs.shape, axis, length[0]);
  const Thing model{detail::fill(extents, Values{integer(0)}, writer.at()), shape};
  const Values into = spread_like(model, op.other(writer, dice, shape));
  const Value targets = any_targets(writer, dice, beside_axis(writer, dice, xs, axis), extents[axis]);
  const Values places =
      tabulate(writer, extents_of(xs), [&](Fields index) { return redirected(writer, index, axis, targets); });

  std::optional<detail::Callback> combine;
  Values values = xs.fields;
  if (dice.one_in(3)) {
    // Unless the last slice must win, slices that collide are equal.
    writer.note("with no operator");
    if (!writer.is_deterministic)
      values = collect(values, [&](const Value& x) { return as(type_of(x), blend(Type::i64, places)); });
  } else {
    combine.emplace(op.combine);
  }
  return Thing{writer.writes_definitions() ? detail::scatter(into, places, values, combine, writer.at())
                                           : detail::scatter_slices(into, targets, values, axis, combine, writer.at()),
               shape};
}

}  // namespace

Recipes slice_recipes() {
  return {{"gather slices", gather, {3, 1, 0}},
          {"filter slices", filter, {2, 0, 0}},
          {"scatter slices", scatter, {3, 0, 0}}};
}

}  // namespace keel::test::generator
