#include "trace/narrow.hpp"

#include "keel/control.hpp"
#include "keel/math.hpp"
#include "trace/library.hpp"

namespace keel::detail::trace {
namespace {

/// Turns a number that was rounded to nearest into the one rounded to odd. `error` is the exact value less that number.
template <class Bits, class T>
Expr<T> made_odd(const Expr<T>& nearest, const Expr<double>& error) {
  const Expr<Bits> bits = keel::bit_cast<Bits>(nearest);
  const Expr<Bits> cut_off = bits - keel::cast<Bits>(signbit(error) != signbit(nearest));
  return keel::select(abs(error) > 0, keel::bit_cast<T>(cut_off | 1), nearest);
}

/// The product is exact in a `double`, and Knuth's two-sum finds what the addition loses.
Expr<double> fused_to_odd(const Expr<double>& a, const Expr<double>& b, const Expr<double>& c) {
  const Expr<double> product = a * b;
  const Expr<double> sum = product + c;
  const Expr<double> added = sum - product;
  return made_odd<std::uint64_t>(sum, (product - (sum - added)) + (c - added));
}

}  // namespace

Value round_to_odd(const Value& value, Location source) {
  const Type type = type_of(value, source);
  if (size_of(type) <= 2) return cast(Type::f32, value, source);
  if (type == Type::f64) {
    const Expr<double> exact = lift<double>(value);
    const Expr<float> nearest = keel::cast<float>(exact);
    return untyped(made_odd<std::uint32_t>(nearest, exact - nearest));
  }

  // In two's complement, clearing low bits and setting the one above them rounds to odd whatever the sign.
  const Value whole = cast(is_signed(type) ? Type::i64 : Type::u64, value, source);
  const auto as_bits = [&](const Value& x) { return lift<std::uint64_t>(cast(Type::u64, x, source)); };
  const Expr<std::uint64_t> bits = as_bits(whole);
  const Expr<int> excess = max(41 - countl_zero(as_bits(apply(Op::abs, {whole}, source))), 0);
  const Expr<std::uint64_t> kept = bits >> excess;
  const Expr<std::uint64_t> odd = (kept | keel::cast<std::uint64_t>(kept << excess != bits)) << excess;
  return cast(Type::f32, cast(type_of(whole), untyped(odd), source), source);
}

Value apply_narrow(Op op, Fields operands, Location source) {
  const Type type = type_of(operands[0], source);
  const auto wide = [&](std::size_t k) { return cast(Type::f32, operands[k], source); };
  if (op == Op::fma) {
    const Expr<double> exact = fused_to_odd(lift<float>(wide(0)), lift<float>(wide(1)), lift<float>(wide(2)));
    return cast(type, untyped(exact), source);
  }
  const Value result = operands.size() == 1 ? apply(op, {wide(0)}, source) : apply(op, {wide(0), wide(1)}, source);
  return yields_bool(op) ? result : cast(type, result, source);
}

}  // namespace keel::detail::trace
