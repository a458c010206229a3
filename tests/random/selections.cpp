// Recipes that select, expand and group.
#include <algorithm>

#include "random/operands.hpp"
#include "random/operators.hpp"

namespace keel::test::generator {
namespace {

Thing sequence(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  return flattened(dice, xs);
}

/// The shape of some of the elements.
Extents some_of(Dice& dice, const Thing& xs) { return {{xs.shape[0].most, dice.bits()}}; }

Made filter(Writer& writer, Dice& dice) {
  const Thing xs = sequence(writer, dice);
  const Value keep = spread_like(xs, Values{condition(writer, dice, xs.shape)})[0];
  const bool with_rest = dice.one_in(3);
  const Values fields = detail::filter(xs.fields, keep, with_rest, writer.at());
  if (with_rest)
    writer.add(dice, "the rest", {joined(Fields(fields).last(xs.fields.size())), some_of(dice, xs), xs.is_tame});
  return Thing{joined(Fields(fields).first(xs.fields.size())), some_of(dice, xs), xs.is_tame};
}

Made expand(Writer& writer, Dice& dice) {
  const Thing xs = sequence(writer, dice);
  const std::int64_t most = std::min(dice.one_of<std::int64_t>({1, 3, 70}), writer.room() / volume(xs.shape));
  const Value counts = compute(Op::floor_mod, as(Type::i32, dice.one_of(xs.fields)), integer(most + 1));
  const Extents shape{{xs.shape[0].most * most, dice.id()}};
  const auto element = [&, own = dice.fork()](Fields arguments) { return function(writer, own, shape, arguments); };
  return Thing{detail::expand(xs.fields, counts, element, writer.at()), shape};
}

Made unique(Writer& writer, Dice& dice) {
  const Thing xs = sequence(writer, dice);
  return Thing{detail::unique(any_keys(dice, xs), writer.at()), some_of(dice, xs)};
}

Made reduce_by_key(Writer& writer, Dice& dice) {
  const Thing xs = sequence(writer, dice);
  const Operator op = any_operator(writer, dice, xs);
  return Thing{detail::reduce_by_key(any_keys(dice, xs), op.operands.fields, op.combine, writer.at()),
               some_of(dice, xs)};
}

Made group_by(Writer& writer, Dice& dice) {
  const Thing xs = sequence(writer, dice);
  const Operator op = any_operator(writer, dice, xs);
  // All NaNs are one key here, though not to `reduce_by_key`.
  const bool keeps_nans = dice.one_in(3);
  const Values keys = keeps_nans ? any_keys(dice, xs) : collect(any_keys(dice, xs), without_nan);
  if (keeps_nans || !writer.writes_definitions())
    return Thing{detail::group_by(keys, op.operands.fields, op.combine, writer.at()), some_of(dice, xs)};
  const Values sorted = detail::sort(keys, op.operands.fields, along_axis(0), Order::ascending, writer.at());
  return Thing{detail::reduce_by_key(Fields(sorted).first(keys.size()), Fields(sorted).subspan(keys.size()), op.combine,
                                     writer.at()),
               some_of(dice, xs)};
}

}  // namespace

Recipes selection_recipes() {
  return {{"filter", filter, {8, 0, 0}},
          {"expand", expand, {2, 0, 0}},
          {"unique", unique, {2, 0, 0}},
          {"reduce_by_key", reduce_by_key, {2, 0, 0}},
          {"group_by", group_by, {2, 0, 0}}};
}

}  // namespace keel::test::generator
