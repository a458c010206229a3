// Recipes for scalar code, which work element by element on arrays too.
#include <algorithm>

#include "ir/op_table.hpp"
#include "random/operands.hpp"
#include "random/operations.hpp"

namespace keel::test::generator {
namespace {

Made arithmetic(Writer& writer, Dice& dice) {
  const Thing x = subject(writer, dice);
  const Op op = dice.one_in(2) ? dice.one_of({Op::add, Op::subtract, Op::multiply, Op::min, Op::max, Op::bit_xor})
                               : dice.one_of(exact_operations());
  writer.note(detail::ir::info(op).name);
  const Type other_type = any_type(dice, domain_of(op));
  const Value field = dice.one_of(x.fields);
  const Type type = accepts(domain_of(op), type_of(field)) ? type_of(field) : other_type;

  Values operands{as(type, field)};
  while (operands.size() < detail::ir::info(op).arity)
    operands.push_back(operand(writer, dice, x.shape, takes_count(op) ? any_type(dice, Domain::integer) : type));
  if (takes_count(op) && !dice.one_in(4)) operands[1] = compute(Op::bit_and, operands[1], integer(63));
  if (operands.size() == 2 && !takes_count(op) && dice.one_in(3)) std::swap(operands[0], operands[1]);
  if (divides_integers(op, type) && writer.place() == Level::plain) operands[1] = literal(type, 7);
  return Thing{{apply_safely(op, operands, writer.at())}, x.shape};
}

Made floor_division(Writer& writer, Dice& dice) {
  const Thing x = subject(writer, dice);
  const Op op = dice.one_of({Op::floor_div, Op::floor_mod});
  writer.note(detail::ir::info(op).name);
  const Type type = any_type(dice, Domain::floating);
  Values operands{as(type, dice.one_of(x.fields)), operand(writer, dice, x.shape, type)};
  if (dice.one_in(3)) std::swap(operands[0], operands[1]);
  return Thing{{apply_safely(op, operands, writer.at())}, x.shape};
}

Made convert(Writer& writer, Dice& dice) {
  const Thing x = subject(writer, dice);
  const Value field = dice.one_of(x.fields);
  const Type type = any_type(dice);
  const bool has_bits = type != Type::boolean && type_of(field) != Type::boolean;
  if (!has_bits || size_of(type) != size_of(type_of(field))) return Thing{{as(type, field)}, x.shape};
  writer.note("bit_cast");
  return Thing{{detail::bit_cast(type, without_nan(field), writer.at())}, x.shape};
}

Made tame(Writer& writer, Dice& dice) {
  const Thing x = subject(writer, dice);
  const Value field = dice.one_of(x.fields);
  return Thing{{tamed(any_type(dice), field)}, x.shape, true};
}

/// The arguments are few, and each result is far from a step of the cast, which so hides the library's error.
Made rounded_math(Writer& writer, Dice& dice) {
  const Thing x = subject(writer, dice);
  const Type type = dice.one_of({Type::f32, Type::f64});
  const Value argument = compute(Op::divide, tamed(type, dice.one_of(x.fields)), integer(8));
  const auto rounded = [&](Op op) {
    writer.note(detail::ir::info(op).name);
    const bool is_unary = detail::ir::info(op).arity == 1;
    const Value y = is_unary ? compute(op, argument) : compute(op, argument, literal(type, 1.5));
    return as(Type::i8, compute(Op::add, compute(Op::multiply, y, integer(8)), literal(type, 0.3)));
  };
  if (dice.one_in(8)) return Thing{{rounded(Op::sin), rounded(Op::cos)}, x.shape};
  return Thing{{rounded(dice.one_of(inexact_operations()))}, x.shape};
}

Made selection(Writer& writer, Dice& dice) {
  const Thing x = subject(writer, dice);
  const Value test = condition(writer, dice, x.shape);
  const auto either = [&](const Value& field) {
    return choose(test, field, operand(writer, dice, x.shape, type_of(field)));
  };
  return Thing{collect(x.fields, either), x.shape};
}

Made logic(Writer& writer, Dice& dice) {
  const Thing x = subject(writer, dice);
  const Value a = as(Type::boolean, dice.one_of(x.fields));
  const Value b = condition(writer, dice, x.shape);
  return Thing{{(dice.one_in(2) ? detail::logical_and : detail::logical_or)(a, b, writer.at())}, x.shape};
}

Made complex_arithmetic(Writer& writer, Dice& dice) {
  const Thing x = subject(writer, dice);
  const Type type = dice.one_of({Type::f32, Type::f64});
  const Values z = spread_like(x, Values{as(type, x.fields[0]), operand(writer, dice, x.shape, type)});
  Values w{operand(writer, dice, x.shape, type)};
  if (!dice.one_in(3)) w = spread_like(x, Values{w[0], operand(writer, dice, x.shape, type)});
  const Op op = dice.one_of({Op::add, Op::subtract, Op::multiply, Op::divide});
  writer.note(detail::ir::info(op).name);
  return Thing{detail::apply_complex(op, {z, w}, writer.at()), x.shape};
}

Made tuple(Writer& writer, Dice& dice) {
  Thing x = subject(writer, dice);
  if (x.fields.size() > 4) return std::nullopt;
  Values more;
  for (std::int64_t k = dice.one_in(20) ? 12 : dice.between(1, 2); k > 0; --k)
    more.push_back(operand(writer, dice, x.shape, any_type(dice)));
  return Thing{joined(x.fields, spread_like(x, more)), x.shape};
}

/// An element of `std::array`, with one item replaced and one read.
Made items(Writer& writer, Dice& dice) {
  const Type type = any_type(dice);
  Values element(1 + dice.below(5));
  for (Value& item : element) item = operand(writer, dice, {}, type);
  const Value count = integer(std::ssize(element));
  const Values item{operand(writer, dice, {}, type)};
  element = detail::replace_item(element, item, index_below(writer, dice, {}, count), writer.at());
  return Thing{detail::read_item(element, element.size(), index_below(writer, dice, {}, count), writer.at())};
}

Made element(Writer& writer, Dice& dice) {
  const Made found = writer.pick(dice, [](const Thing& xs) { return xs.rank() > 0; });
  if (!found) return std::nullopt;
  const Thing xs = with_elements(writer, dice, *found);
  const Values index =
      collect(extents_of(xs), [&](const Value& extent) { return index_below(writer, dice, {}, extent); });
  return Thing{detail::read(xs.fields, index, writer.at()), {}, xs.is_tame};
}

Made extent(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  return Thing{{dice.one_in(2) ? detail::size_of(xs.fields[0], writer.at()) : dice.one_of(extents_of(xs))}};
}

Made random_bits(Writer& writer, Dice& dice) {
  const Thing counter = subject(writer, dice);
  const Value seed = operand(writer, dice, {}, Type::i64);
  return Thing{{detail::random_bits(seed, as(Type::i64, counter.fields[0]), writer.at())}, counter.shape};
}

}  // namespace

Recipes scalar_recipes() {
  return {{"arithmetic", arithmetic, {24, 60, 60}},
          {"floor division", floor_division, {2, 2, 2}},
          {"convert", convert, {6, 12, 12}},
          {"tame", tame, {3, 3, 3}},
          {"rounded math", rounded_math, {3, 5, 3}},
          {"select", selection, {5, 12, 12}},
          {"logic", logic, {2, 4, 4}},
          {"complex", complex_arithmetic, {1, 2, 2}},
          {"tuple", tuple, {4, 2, 2}},
          {"items", items, {1, 3, 0}},
          {"element", element, {3, 14, 0}},
          {"extent", extent, {2, 2, 0}},
          {"random_bits", random_bits, {1, 1, 0}}};
}

}  // namespace keel::test::generator
