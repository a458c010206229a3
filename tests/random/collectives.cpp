// Recipes for folds, scans and permutes.
#include <fmt/format.h>

#include "keel/permute.hpp"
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

Made matmul(Writer& writer, Dice& dice) {
  const Thing a = writer.array(dice, 2, 2);
  const Type type = dice.one_of({Type::i32, Type::f32, Type::f64});
  const std::int64_t columns = any_extent(dice, std::min<std::int64_t>(writer.room() / volume(a.shape), 130));
  if (a.shape[1].most * tame_limit > most_elements) return std::nullopt;  // The sums would not be exact.
  const auto entry = [&](Fields i) {
    return Values{tamed(type, compute(Op::add, compute(Op::multiply, i[0], integer(7)), i[1]))};
  };
  Values b = detail::generate(Values{extents_of(a)[1], integer(columns)}, entry, writer.at());
  if (Dice data = dice.fork(); a.shape[1].is_known())
    b = {any_data(data, type, std::array{a.shape[1].most, columns}, true)};

  const auto dot = [&](Fields x) {
    return detail::reduce(Reduction::sum, Values{compute(Op::multiply, x[0], x[1])}, {}, writer.at());
  };
  const Value left = a.is_tame ? as(type, a.fields[0]) : tamed(type, a.fields[0]);
  return Thing{detail::matmul(Values{left}, b, dot, writer.at()), {a.shape[0], {columns}}};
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
    const bool is_segmented = lines.along.kind == detail::Along::Kind::segments;
    Extent& length = is_segmented ? scanned.shape.back() : scanned.shape[lines.along.axis];
    length = {length.most + (is_segmented ? lines.folded.back().most : 1), length.is_known() ? 0 : dice.id()};
  }
  return scanned;
}

/// An array of the shape of `xs`, with indices below `extent`, and with `skip` among them.
Value any_targets(Writer& writer, Dice& dice, const Thing& xs, const Value& extent) {
  const Value x = compute(Op::add, as(Type::i64, dice.one_of(xs.fields)), operand(writer, dice, xs.shape, Type::i64));
  const Value place = compute(Op::floor_mod, x, compute(Op::add, extent, integer(1)));
  const Value target = detail::select(compute(Op::equal, place, integer(0)), integer(skip),
                                      compute(Op::subtract, place, integer(1)), {});
  return as(dice.one_of({Type::i32, Type::i64}), target);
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
  return {{"fold", fold, {18, 7, 0}}, {"reduction", reduction, {16, 9, 0}}, {"matmul", matmul, {3, 0, 0}},
          {"scan", scan, {18, 0, 0}}, {"scatter", scatter, {12, 0, 0}},     {"histogram", histogram, {4, 0, 0}}};
}

}  // namespace keel::test::generator
