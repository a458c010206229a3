// Powers with an integer exponent.
#include "keel/control.hpp"
#include "trace/library.hpp"

namespace keel::detail {
namespace {

using trace::untyped;

/// By squaring, from the highest bit down, so that a square is `x * x` and a cube `x * x * x`.
Value multiplied_out(const Value& x, std::uint64_t n, Location source) {
  if (n == 1) return x;
  const Value root = multiplied_out(x, n / 2, source), square = apply(Op::multiply, {root, root}, source);
  return n % 2 == 0 ? square : apply(Op::multiply, {square, x}, source);
}

/// Of integers. It wraps as a product does, so it can work in 64 bits whatever the type.
Values by_loop(Fields x, Location source) {
  using Word = Expr<std::uint64_t>;
  const bool may_be_negative = is_signed(trace::type_of(x[1]));
  const Value exponent = cast(may_be_negative ? Type::i64 : Type::u64, x[1], source);
  const trace::Bool is_allowed = may_be_negative ? trace::as_int(exponent) >= 0 : trace::Bool(true);
  const Values token = trace::check_element(
      is_allowed, ErrorKind::arithmetic, source, [] { return "the integer {} to the negative power {}"; }, x);
  const auto as_word = [&](const Value& value) { return lift<std::uint64_t>(cast(Type::u64, value, source)); };
  const auto last = keel::while_loop(
      std::tuple{Word(1), as_word(x[0]), as_word(trace::guard(token, {exponent})[0])},
      [](const auto& state) { return std::get<2>(state) != 0; },
      [](const auto& state) {
        const auto& [product, factor, bits] = state;
        return std::tuple{keel::select((bits & 1) != 0, product * factor, product), factor * factor, bits >> 1};
      });
  return {cast(trace::type_of(x[0]), untyped(std::get<0>(last)), source)};
}

}  // namespace

Value whole_power(const Value& base, const Value& exponent, Location source) {
  constexpr std::uint64_t max_floating = 16;
  const Type type = trace::type_of(base, source);
  if (is_narrow_float(type)) return cast(type, whole_power(cast(Type::f32, base, source), exponent, source), source);

  // A negative exponent is a very large word.
  const trace::Instruction* known = trace::constant_of(exponent);
  if (known != nullptr && !known->varies &&
      known->immediate <= (is_floating(type) ? max_floating : ir::highest(Type::i64))) {
    if (known->immediate > 0) return multiplied_out(base, known->immediate, source);
    return trace::map_mixed(
        {&base, 1}, [&](Fields /*x*/) { return Values{cast(type, trace::one(), source)}; }, source)[0];
  }
  if (is_floating(type)) return apply(Op::pow, {base, cast(type, exponent, source)}, source);
  return trace::map_mixed(
      std::array{base, exponent}, [&](Fields x) { return by_loop(x, source); }, source)[0];
}

}  // namespace keel::detail
