// Recipes for arithmetic on compound elements, and for optionals and variants. Only templates have these, so each
// recipe has one fixed type.
#include "keel/match.hpp"
#include "random/operands.hpp"
#include "trace/library.hpp"

namespace keel::test::generator {
namespace {

using detail::make_expr;
using Optional = std::optional<float>;
using Variant = std::variant<std::monostate, float, std::int64_t>;

template <class T>
Values fields_of(const Expr<T>& x) {
  return detail::to_values<T>(x, {});
}

Made fieldwise(Writer& writer, Dice& dice) {
  using Point = std::tuple<float, std::array<double, 2>>;
  const Thing x = subject(writer, dice);
  constexpr std::array types{Type::f32, Type::f64, Type::f64};
  const Values a = collect(types, [&](Type type) { return as(type, dice.one_of(x.fields)); });
  const Values b = collect(types, [&](Type type) { return operand(writer, dice, x.shape, type); });
  const Op op = dice.one_of({Op::add, Op::subtract, Op::multiply, Op::divide});
  const auto element = [&](Fields in) {
    const Fields left = in.first(types.size()), right = in.last(types.size());
    const bool scales = op == Op::multiply || op == Op::divide;
    if (writer.writes_definitions()) {
      Values fields;
      for (const Value& field : left) fields.push_back(compute(op, field, right[scales ? 0 : fields.size()]));
      return fields;
    }
    const Expr<Point> p = make_expr<Point>(left), q = make_expr<Point>(right);
    const Expr<float> number = make_expr<float>(right.first(1));
    return fields_of<Point>(op == Op::add        ? p + q
                            : op == Op::subtract ? p - q
                            : op == Op::multiply ? number * p
                                                 : p / number);
  };
  return Thing{detail::trace::map_mixed(joined(a, b), element, writer.at()), x.shape};
}

/// The fields of an optional or a variant that depends on some numbers, with zeros for the alternatives not held.
Thing any_choice(Writer& writer, Dice& dice, bool is_optional) {
  const Thing x = subject(writer, dice);
  const Values given{condition(writer, dice, x.shape), as(Type::f32, x.fields[0]), condition(writer, dice, x.shape),
                     as(Type::i64, x.fields.back())};
  const auto element = [&](Fields in) {
    const Expr<bool> is_real = make_expr<bool>(in.first(1)), is_whole = make_expr<bool>(in.subspan(2, 1));
    const Expr<float> real = make_expr<float>(in.subspan(1, 1));
    if (is_optional)
      return fields_of<Optional>(keel::select(is_real, Expr<Optional>(real), Expr<Optional>(std::nullopt)));
    const Expr<Variant> whole(make_expr<std::int64_t>(in.last(1)));
    return fields_of<Variant>(
        keel::select(is_real, Expr<Variant>(real), keel::select(is_whole, whole, Expr<Variant>(std::monostate{}))));
  };
  return {detail::trace::map_mixed(given, element, writer.at()), x.shape};
}

Made match(Writer& writer, Dice& dice) {
  const bool is_optional = dice.one_in(2);
  const Thing choices = any_choice(writer, dice, is_optional);
  if (dice.one_in(3)) writer.add(dice, "its choices", choices);
  const auto element = [&](Fields choice) {
    const auto arm = [&](Fields held) {
      return make_expr<int>(function(writer, dice.fork(), choices.shape, held, std::array{Type::i32}));
    };
    const auto of_value = [&](const auto& held) { return arm(fields_of(held)); };
    const auto of_nothing = [&] { return arm({}); };
    return fields_of<int>(is_optional ? keel::match(make_expr<Optional>(choice), of_value, of_nothing)
                                      : keel::match(make_expr<Variant>(choice), of_nothing, of_value, of_value));
  };
  return Thing{detail::trace::map_mixed(choices.fields, element, writer.at()), choices.shape};
}

}  // namespace

Recipes compound_recipes() { return {{"fieldwise", fieldwise, {2, 2, 2}}, {"match", match, {3, 2, 0}}}; }

}  // namespace keel::test::generator
