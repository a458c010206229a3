// Recipes for folds, scans and permutes.
#include <fmt/format.h>

#include <algorithm>

#include "random/operands.hpp"
#include "random/operators.hpp"

namespace keel::test::generator {
namespace {

using detail::Reduction;
using detail::ScanKind;

Made fold(Writer& writer, Dice& dice) {
  const Operator op = any_operator(writer, dice, writer.array(dice));
  const Lines lines = any_lines(writer, dice, op.operands, true);
  const bool has_initial = dice.one_in(2) || !lines.all_have_elements;
  const Values initial = has_initial ? op.other(writer, dice) : Values{};
  return Thing{detail::fold(op.operands.fields, lines.along, initial, op.combine, writer.at()), lines.folded};
}

Made reduction(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Lines lines = any_lines(writer, dice, xs, true);
  constexpr std::array names{"sum", "product", "min", "max", "mean", "all", "any", "count", "argmin", "argmax"};
  auto kind = static_cast<Reduction>(dice.below(names.size()));
  const bool needs_elements = kind == Reduction::min || kind == Reduction::max || kind >= Reduction::argmin;
  if (dice.one_in(4) || (needs_elements && !lines.all_have_elements)) kind = Reduction::sum;
  writer.note(names[static_cast<std::size_t>(kind)]);

  Value x = dice.one_of(xs.fields);
  if (kind >= Reduction::all && kind <= Reduction::count) {
    x = as(Type::boolean, x);
  } else if (type_of(x) == Type::boolean) {
    x = as(Type::u8, x);
  } else if (kind == Reduction::product) {
    const Type type = type_of(x);
    x = is_floating(type) ? compute(Op::copysign, literal(type, 1), without_nan(x))
                          : compute(Op::bit_or, x, integer(1));
  } else if (!xs.is_tame && (kind == Reduction::mean || (kind == Reduction::sum && is_floating(type_of(x))))) {
    x = tamed(type_of(x), x);
  }
  return Thing{detail::reduce(kind, Values{x}, lines.along, writer.at()), lines.folded};
}

Made scan(Writer& writer, Dice& dice) {
  const Operator op = any_operator(writer, dice, writer.array(dice));
  const Lines lines = any_lines(writer, dice, op.operands, false);
  const auto kind = static_cast<ScanKind>(dice.below(4));
  const auto direction = dice.one_in(3) ? detail::Direction::from_right : detail::Direction::from_left;
  constexpr std::array names{"inclusive", "exclusive", "exclusive_total", "full"};
  writer.note(fmt::format("{}{}", names[static_cast<std::size_t>(kind)],
                          direction == detail::Direction::from_right ? "_right" : ""));
  const Values initial = dice.one_in(2) && kind == ScanKind::inclusive ? Values{} : op.other(writer, dice);

  Thing scanned{detail::scan(kind, direction, op.operands.fields, lines.along, initial, op.combine, writer.at()),
                op.operands.shape};
  if (kind == ScanKind::exclusive_total) {
    writer.add(dice, "its totals", {joined(Fields(scanned.fields).last(initial.size())), lines.folded});
    scanned.fields.resize(initial.size());
  } else if (kind == ScanKind::full) {
    const std::int64_t axis = lines.along.axes[0];
    Extent& length = scanned.shape[axis];
    length = {length.most + (lines.are_segments() ? lines.folded[axis].most : 1), length.is_known() ? 0 : dice.id()};
  }
  return scanned;
}

Made cumsum(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Lines lines = any_lines(writer, dice, xs, false);
  Value x = dice.one_of(xs.fields);
  const Type type = type_of(x);
  if (is_floating(type) && !xs.is_tame) x = tamed(type, x);
  if (!writer.writes_definitions()) return Thing{detail::cumsum(Values{x}, lines.along, writer.at()), xs.shape};
  const Type wide = is_floating(type) ? std::max(type, Type::f32) : is_unsigned(type) ? Type::u64 : Type::i64;
  const auto add = [](Fields y) { return Values{compute(Op::add, y[0], y[1])}; };
  return Thing{detail::scan(ScanKind::inclusive, detail::Direction::from_left, Values{as(wide, x)}, lines.along, {},
                            add, writer.at()),
               xs.shape};
}

Made rolling(Writer& writer, Dice& dice) {
  const Operator op = any_operator(writer, dice, writer.array(dice, 1, max_rank_with_spare_axis));
  const Thing& xs = op.operands;
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  const Extent length = xs.shape[axis];
  Extents overlap{{any_extent(dice, length.most + 1)}};  // One less than the window.
  writer.note(fmt::format("window of up to {}", overlap[0].most + 1));
  const Value window = compute(Op::add, varied_extents(writer, dice, overlap)[0], integer(1));
  const Extents shape = with_item(xs.shape, axis,
                                  length.is_known() && overlap[0].is_known()
                                      ? Extent{std::max<std::int64_t>(length.most - overlap[0].most, 0)}
                                      : Extent{length.most, dice.bits()});
  if (!writer.writes_definitions() || volume(shape) * overlap[0].most > writer.room())
    return Thing{detail::rolling(xs.fields, window, axis, op.combine, writer.at()), shape};

  const auto of_window = [&](Fields first) {
    const auto member = [&](Fields k) {
      return detail::read(xs.fields, with_item(first, axis, compute(Op::add, first[axis], k[0])), writer.at());
    };
    return detail::fold(detail::generate(Values{window}, member, writer.at()), {}, {}, op.combine, writer.at());
  };
  const Values extents = extents_of(xs);
  const Value count = compute(Op::subtract, compute(Op::add, extents[axis], integer(1)), window);
  return Thing{detail::generate(with_item(extents, axis, compute(Op::max, count, integer(0))), of_window, writer.at()),
               shape};
}

Made scatter(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  Thing into = writer.array(dice, 1, 3);
  const Values targets =
      collect(extents_of(into), [&](const Value& extent) { return any_targets(writer, dice, xs, extent); });
  if (!dice.one_in(4)) {
    const Operator op = any_operator(writer, dice, xs, true);
    const Values start = spread_like(into, op.other(writer, dice, into.shape));
    return Thing{detail::scatter(start, targets, op.operands.fields, op.combine, writer.at()), into.shape};
  }
  // Unless the last value must win, values that collide are equal.
  writer.note("with no operator");
  const Values values = collect(into.fields, [&](const Value& field) {
    return as(type_of(field), writer.is_deterministic ? dice.one_of(xs.fields) : blend(Type::i64, targets));
  });
  return Thing{detail::scatter(into.fields, targets, values, std::nullopt, writer.at()), into.shape};
}

Made histogram(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  Extents shape = writer.new_shape(dice, 1, 1);
  const Value bins = varied_extents(writer, dice, shape)[0];
  return Thing{{detail::histogram(any_targets(writer, dice, xs, bins), bins, writer.at())}, shape};
}

}  // namespace

Recipes collective_recipes() {
  return {{"fold", fold, {18, 7, 0}},         {"reduction", reduction, {16, 9, 0}}, {"cumsum", cumsum, {2, 0, 0}},
          {"rolling", rolling, {3, 0, 0}},    {"scan", scan, {18, 0, 0}},           {"scatter", scatter, {12, 0, 0}},
          {"histogram", histogram, {4, 0, 0}}};
}

}  // namespace keel::test::generator
