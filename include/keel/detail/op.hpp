// The primitive types and scalar operations, and how the operations are typed. Templates and the IR share this.
#pragma once

#include <cstdint>

namespace keel::detail {

enum class Type : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64 };

constexpr bool is_signed(Type type) { return type >= Type::i8 && type <= Type::i64; }
constexpr bool is_unsigned(Type type) { return type >= Type::u8 && type <= Type::u64; }
constexpr bool is_integer(Type type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_floating(Type type) { return type >= Type::f16; }

/// Scalar functions only move these, and cast them to and from `f32`. Tracing writes all else in those terms.
constexpr bool is_narrow_float(Type type) { return type == Type::f16 || type == Type::bf16; }

constexpr int size_of(Type type) {
  switch (type) {
    case Type::boolean:
    case Type::i8:
    case Type::u8: return 1;
    case Type::i16:
    case Type::u16:
    case Type::f16:
    case Type::bf16: return 2;
    case Type::i32:
    case Type::u32:
    case Type::f32: return 4;
    default: return 8;
  }
}

/// Whether `from` converts to `to` by itself: no value changes, and both are integers or both floating.
constexpr bool widens(Type from, Type to) {
  if (from == to) return true;
  if (size_of(from) >= size_of(to)) return false;
  if (is_floating(from)) return is_floating(to);
  return is_unsigned(from) ? is_integer(to) : is_signed(from) && is_signed(to);
}

// Operations stand in groups that share a domain; `domain_of` relies on the order.
// clang-format off
enum class Op : std::uint8_t {
  equal, not_equal, less, less_equal, min, max,
  add, subtract, multiply, divide, negate, abs,
  bit_and, bit_or, bit_xor,
  logical_not,
  remainder, floor_div, floor_mod, mul_high, bit_not, shift_left, shift_right, rotl, rotr,
  popcount, countl_zero, countr_zero, inside, wrap_index, mirror_index,
  sqrt, rsqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p, pow, hypot, sin, cos, tan, asin, acos, atan, atan2,
  sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, lgamma, tgamma, floor, ceil, trunc, round, rint, fmod, fma,
  copysign, fmin, fmax, isnan, isinf, isfinite, signbit,
  // Each of the rest has a typing rule of its own; ir/function.hpp describes them.
  cast, bit_cast, select, check, guard, load, constant, parameter, argument, branch, while_loop, for_loop, reduce,
  result,
  // Only a graph has this one.
  nest,
};
// clang-format on

/// The operand types that an operation accepts.
enum class Domain : std::uint8_t { any, number, bits, boolean, integer, floating };

constexpr Domain domain_of(Op op) {
  if (op <= Op::max || op >= Op::cast) return Domain::any;
  if (op <= Op::abs) return Domain::number;
  if (op <= Op::bit_xor) return Domain::bits;
  if (op == Op::logical_not) return Domain::boolean;
  return op <= Op::mirror_index ? Domain::integer : Domain::floating;
}

constexpr bool accepts(Domain domain, Type type) {
  switch (domain) {
    case Domain::number: return type != Type::boolean;
    case Domain::bits: return !is_floating(type);
    case Domain::boolean: return type == Type::boolean;
    case Domain::integer: return is_integer(type);
    case Domain::floating: return is_floating(type);
    default: return true;
  }
}

constexpr bool accepts_complex(Op op) {
  return domain_of(op) == Domain::number || op == Op::sqrt || op == Op::exp || op == Op::log || op == Op::pow ||
         (op >= Op::sin && op <= Op::tan) || (op >= Op::sinh && op <= Op::tanh);
}

/// Whether the second operand is a count of bits, which may have any integer type.
constexpr bool takes_count(Op op) { return op >= Op::shift_left && op <= Op::rotr; }

constexpr bool yields_bool(Op op) {
  return op <= Op::less_equal || op == Op::inside || (op >= Op::isnan && op <= Op::signbit);
}

constexpr bool yields_count(Op op) { return op >= Op::popcount && op <= Op::countr_zero; }

constexpr Type result_type(Op op, Type operand) {
  if (yields_bool(op)) return Type::boolean;
  return yields_count(op) ? Type::i32 : operand;
}

}  // namespace keel::detail
