// The scalar operations. On constants they are worked out at once, which settles most questions about shapes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "trace/floor_division.hpp"
#include "trace/library.hpp"
#include "trace/narrow.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::constant_of;
using trace::Instruction;
using trace::literal;
using trace::untyped;

Value instruction(Op op, Type type, Fields operands, Location source) {
  const trace::CommonShape shape = trace::common_shape(operands, source);
  return trace::make(Instruction{op}, {type}, {.inputs = operands, .shape = shape.extents, .checks = shape.checks},
                     source)[0];
}

bool is_constant(const Value& value, ir::Word word) {
  const Instruction* known = constant_of(value);
  return known != nullptr && known->immediate == word;
}

Value divide(Op op, Type type, const Value& a, const Value& b, Location source) {
  const auto checked = [&](Fields x) {
    const Value nonzero = apply(Op::not_equal, {x[1], literal(type, 0)}, source);
    const Values token = trace::check_element(
        lift<bool>(nonzero), ErrorKind::arithmetic, source, [] { return "integer division of {} by zero"; },
        x.first(1));
    return trace::guard(token, {instruction(op, type, x, source)});
  };
  const std::array operands{a, b};
  if (trace::term_of(b, source).rank() == 0 && a.term()->rank() == 0) return checked(operands)[0];
  const Values arrays = spread(joined(operands), source);
  return map(std::array{Fields(arrays)}, checked, source)[0];
}

bool fits(Type type, Type given, ir::Word word, ir::Word converted, OutOfRange rule) {
  if (is_integer(type))
    return converted == word && (ir::from_word<std::int64_t>(word) >= 0 || is_signed(type) == is_signed(given));
  const auto is_finite_and_nonzero = [](Type of, ir::Word bits) {
    const auto x = ir::from_word<double>(ir::cast_word(of, Type::f64, bits));
    return std::isfinite(x) && x != 0;
  };
  return rule == OutOfRange::round || !is_finite_and_nonzero(given, word) || is_finite_and_nonzero(type, converted);
}

/// What to do about a number that does not fit. No wider type helps if the sign is what is wrong.
std::string_view remedy(Type type, Type given, ir::Word word) {
  const bool has_top_bit = ir::from_word<std::int64_t>(word) < 0;
  if (has_top_bit && is_unsigned(type) && is_signed(given))
    return "Cast the Expr to a signed type, as with cast<int64_t>.";
  if (has_top_bit && is_integer(type) && is_unsigned(given))
    return "Only u64 holds it: use cast<uint64_t> on the Expr.";
  return "Widen the Expr with cast.";
}

Value host_number(Type type, Type given, ir::Word word, Location source, OutOfRange rule) {
  const ir::Word converted = ir::cast_word(given, type, word);
  if (!fits(type, given, word, converted, rule)) {
    fail(ErrorKind::usage, trace::users_line(source),
         fmt::format("the number {} does not fit in {}, the type it takes here. {}", ir::to_string(given, word),
                     ir::name_of(type), remedy(type, given, word)));
  }
  return literal(type, converted);
}

Value convert_value(Op op, Type type, const Value& value, Location source) {
  const Type from = trace::type_of(value, source);
  if (from == type) return value;
  const Instruction* known = constant_of(value);
  if (known == nullptr && op == Op::cast && from != Type::f32 && type != Type::f32) {
    if (is_narrow_float(from)) return cast(type, cast(Type::f32, value, source), source);
    if (is_narrow_float(type)) return cast(type, trace::round_to_odd(value, source), source);
  }
  if (known == nullptr) return instruction(op, type, {&value, 1}, source);
  const ir::Word word = known->immediate;
  return literal(type, op == Op::cast ? ir::cast_word(from, type, word) : ir::bit_cast_word(type, word), known->varies);
}

/// Checks a position in an element of `count` items.
Values check_item(const Value& position, std::size_t count, Location source) {
  const Value extent = literal(Type::i64, count);
  const auto text = [&] { return fmt::format("index [{{}}] is outside an element of {} items", count); };
  return trace::check_element(trace::is_inside({&position, 1}, {&extent, 1}), ErrorKind::index, source, text,
                              {&position, 1});
}

}  // namespace

Value number(Type type, std::int64_t value, Location source, OutOfRange rule) {
  return host_number(type, Type::i64, ir::to_word(value), source, rule);
}

Value number(Type type, std::uint64_t value, Location source, OutOfRange rule) {
  return host_number(type, Type::u64, value, source, rule);
}

Value number(Type type, double value, Location source, OutOfRange rule) {
  return host_number(type, Type::f64, ir::to_word(value), source, rule);
}

Value constant(Type type, const void* value) { return literal(type, ir::load_word(type, value)); }

Value apply(Op op, std::initializer_list<Value> operands, Location source) {
  const Fields x(operands.begin(), operands.size());
  const Type type = trace::type_of(x[0], source);
  if (is_narrow_float(type)) return trace::apply_narrow(op, x, source);
  if ((op == Op::floor_div || op == Op::floor_mod) && is_floating(type))
    return trace::floor_division(op, x[0], x[1], source);
  const bool divides = op == Op::divide || (op >= Op::remainder && op <= Op::floor_mod);
  if (divides && is_integer(type) && (constant_of(x[1]) == nullptr || is_constant(x[1], 0))) {
    return divide(op, type, x[0], x[1], source);
  }
  if (std::ranges::all_of(x, constant_of)) {
    std::array<ir::Word, 3> words{};
    std::ranges::transform(x, words.begin(), [](const Value& value) { return constant_of(value)->immediate; });
    const bool varies = std::ranges::any_of(x, [](const Value& value) { return constant_of(value)->varies; });
    return literal(result_type(op, type), ir::info(op).evaluate(type, words.data()), varies);
  }
  if (op == Op::min && x[0] == x[1]) return x[0];
  if (op == Op::bit_and && type == Type::boolean && is_constant(x[0], 1)) return x[1];
  return instruction(op, result_type(op, type), x, source);
}

Value cast(Type type, const Value& value, Location source) { return convert_value(Op::cast, type, value, source); }
Value bit_cast(Type type, const Value& value, Location source) {
  return convert_value(Op::bit_cast, type, value, source);
}

Value select(const Value& condition, const Value& if_true, const Value& if_false, Location source) {
  const Instruction* known = constant_of(condition);
  if (known != nullptr && trace::term_of(if_true, source).rank() + trace::term_of(if_false, source).rank() == 0) {
    const Value& taken = known->immediate != 0 ? if_true : if_false;
    return known->varies ? trace::varying(taken) : taken;
  }
  return instruction(Op::select, trace::type_of(if_true, source), std::array{condition, if_true, if_false}, source);
}

// With nothing to guard these are plain operations on bits, which are known to commute.
Value logical_and(const Value& a, const Value& b, Location source) {
  if (!trace::term_of(b, source).may_fail) return apply(Op::bit_and, {a, b}, source);
  return select(a, b, literal(Type::boolean, 0), source);
}

Value logical_or(const Value& a, const Value& b, Location source) {
  if (!trace::term_of(b, source).may_fail) return apply(Op::bit_or, {a, b}, source);
  return select(a, literal(Type::boolean, 1), b, source);
}

Value all_equal(Fields a, Fields b, Location source) {
  Value equal = apply(Op::equal, {a[0], b[0]}, source);
  for (std::size_t k = 1; k < a.size(); ++k) {
    equal = apply(Op::bit_and, {equal, apply(Op::equal, {a[k], b[k]}, source)}, source);
  }
  return equal;
}

Value to_index(const Value& value, Location source) {
  if (trace::type_of(value, source) != Type::u64) return cast(Type::i64, value, source);
  return cast(Type::i64, apply(Op::min, {value, literal(Type::u64, ir::highest(Type::i64))}, source), source);
}

Values require(const Value& condition, Fields value, std::string_view text, Fields arguments, Location source) {
  if (arguments.size() > ir::max_shown) {
    fail(ErrorKind::usage, source, fmt::format("require shows at most {} values", ir::max_shown));
  }
  // A text that does not suit its arguments is refused now, and not on the day the requirement fails.
  const ir::Site site{ErrorKind::requirement, source, std::string(text), trace::types_of(arguments, source)};
  ir::describe(site, std::vector<ir::Word>(arguments.size()));
  const auto copy_of_text = [&] { return site.text; };
  return trace::guard(trace::check_element(lift<bool>(condition), site.kind, source, copy_of_text, arguments),
                      joined(value));
}

Values read_item(Fields element, std::size_t count, const Value& position, Location source) {
  const std::size_t width = element.size() / count;
  Values item = joined(element.first(width));
  for (std::size_t k = 1; k < count; ++k) {
    const Value is_it = untyped(as_int(position) == k);
    for (std::size_t field = 0; field < width; ++field) {
      item[field] = select(is_it, element[k * width + field], item[field], source);
    }
  }
  return trace::guard(check_item(position, count, source), std::move(item));
}

Values replace_item(Fields element, Fields item, const Value& position, Location source) {
  Values replaced = joined(element);
  const std::size_t count = element.size() / item.size();
  for (std::size_t k = 0; k < count; ++k) {
    const Value is_it = untyped(as_int(position) == k);
    for (std::size_t field = 0; field < item.size(); ++field) {
      Value& place = replaced[k * item.size() + field];
      place = select(is_it, item[field], place, source);
    }
  }
  return trace::guard(check_item(position, count, source), std::move(replaced));
}

}  // namespace keel::detail
