#include "ir/op_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <type_traits>

#include "keel/detail/element.hpp"

namespace keel::detail::ir {
namespace {

/// An entry whose meaning is `F`, a generic lambda of `Arity` operands. A count of bits is passed as a `Word`.
template <Op op, std::size_t Arity, class F>
constexpr OpInfo entry(std::string_view name, int cost, F /*meaning*/, std::string_view integer_source,
                       std::string_view floating_source) {
  const auto evaluate = [](Type type, const Word* x) {
    return visit_type(type, [&]<class T>(T) -> Word {
      using Result = std::conditional_t<yields_bool(op), bool, std::conditional_t<yields_count(op), int, T>>;
      if constexpr (!accepts(domain_of(op), type_of<T>) || Narrow<T>) {
        return 0;
      } else if constexpr (Arity == 1) {
        return to_word(static_cast<Result>(F{}(from_word<T>(x[0]))));
      } else if constexpr (Arity == 2) {
        using Second = std::conditional_t<takes_count(op), Word, T>;
        return to_word(static_cast<Result>(F{}(from_word<T>(x[0]), from_word<Second>(x[1]))));
      } else {
        return to_word(static_cast<Result>(F{}(from_word<T>(x[0]), from_word<T>(x[1]), from_word<T>(x[2]))));
      }
    });
  };
  return {op, name, cost, Arity, evaluate, integer_source, floating_source};
}

/// Integers in a type where overflow wraps; floating numbers as they are.
template <class T>
auto wrapping(T x) {
  return static_cast<std::conditional_t<std::is_integral_v<T>, Word, T>>(x);
}

template <class T>
auto as_unsigned(T x) {
  return static_cast<std::make_unsigned_t<T>>(x);
}

template <class T>
bool negative(T x) {
  if constexpr (std::is_signed_v<T>) return std::signbit(x);
  return false;
}

template <class T>
T least(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? a : b;
  return a < b || (a == b && negative(a)) ? a : b;
}

template <class T>
T greatest(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? a : b;
  return a > b || (a == b && negative(b)) ? a : b;
}

template <class T>
T quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) return 0;
    if (negative(b) && b == static_cast<T>(-1)) return static_cast<T>(-wrapping(a));
  }
  return static_cast<T>(a / b);
}

template <class T>
T rest(T a, T b) {
  return b == 0 ? T{0} : static_cast<T>(wrapping(a) - wrapping(quotient(a, b)) * wrapping(b));
}

template <class T>
bool rounded_up(T a, T b) {
  return rest(a, b) != 0 && negative(a) != negative(b);
}

template <class T>
T modulo(T a, T b) {
  return static_cast<T>(rest(a, b) + (rounded_up(a, b) ? b : 0));
}

template <class T>
T high_half(T a, T b) {
  __extension__ using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b) >> (8 * sizeof(T)));
}

template <class T>
T mirrored(T i, T n) {
  const auto period = static_cast<T>(2 * wrapping(n) - 2);
  const T place = modulo(i, period);
  return place < n ? place : static_cast<T>(wrapping(period) - wrapping(place));
}

// clang-format off
#define UNARY(op, cost, meaning, ...) entry<Op::op, 1>(#op, cost, [](auto a) { return meaning; }, __VA_ARGS__)
#define BINARY(op, cost, meaning, ...) entry<Op::op, 2>(#op, cost, [](auto a, auto b) { return meaning; }, __VA_ARGS__)
#define MATH_1(op, cost) UNARY(op, cost, std::op(a), "", #op "({a})")
#define MATH_2(op, cost) BINARY(op, cost, std::op(a, b), "", #op "({a}, {b})")
// Dividing by 0 or -1 may trap, so those multiply. A branch around the division can take NVRTC a minute to compile.
#define MAY_TRAP "(({b} == 0) | ((({T})-1 < 0) & ({b} == ({T})-1)))"
#define DIVISOR "(" MAY_TRAP " ? ({T})1 : {b})"
#define QUOTIENT "({T})(({W})({a} / " DIVISOR ") * (" MAY_TRAP " ? ({W}){b} : 1))"
#define REST "({a} % " DIVISOR ")"
#define ROUNDED_UP "(" REST " != 0 && ({a} < 0) != ({b} < 0))"
#define TURN "(({W}){b} & ({bits} - 1))"
#define BACK "((0 - ({W}){b}) & ({bits} - 1))"

constexpr std::array table{
  BINARY(equal, 1, a == b, "{a} == {b}", "{a} == {b}"),
  BINARY(not_equal, 1, a != b, "{a} != {b}", "{a} != {b}"),
  BINARY(less, 1, a < b, "{a} < {b}", "{a} < {b}"),
  BINARY(less_equal, 1, a <= b, "{a} <= {b}", "{a} <= {b}"),
  BINARY(min, 1, least(a, b), "{a} < {b} ? {a} : {b}", "minimum_{T}({a}, {b})"),
  BINARY(max, 1, greatest(a, b), "{a} > {b} ? {a} : {b}", "maximum_{T}({a}, {b})"),
  BINARY(add, 1, wrapping(a) + wrapping(b), "({W}){a} + ({W}){b}", "{a} + {b}"),
  BINARY(subtract, 1, wrapping(a) - wrapping(b), "({W}){a} - ({W}){b}", "{a} - {b}"),
  BINARY(multiply, 1, wrapping(a) * wrapping(b), "({W}){a} * ({W}){b}", "{a} * {b}"),
  BINARY(divide, 8, quotient(a, b), QUOTIENT, "{a} / {b}"),
  UNARY(negate, 1, -wrapping(a), "0 - ({W}){a}", "-{a}"),
  UNARY(abs, 1, negative(a) ? -wrapping(a) : wrapping(a), "{a} < 0 ? 0 - ({W}){a} : ({W}){a}", "fabs({a})"),
  BINARY(bit_and, 1, a & b, "{a} & {b}", ""),
  BINARY(bit_or, 1, a | b, "{a} | {b}", ""),
  BINARY(bit_xor, 1, a ^ b, "{a} ^ {b}", ""),
  UNARY(logical_not, 1, !a, "!{a}", ""),
  BINARY(remainder, 8, rest(a, b), REST, ""),
  BINARY(floor_div, 8, quotient(a, b) - (rounded_up(a, b) ? 1 : 0), QUOTIENT " - " ROUNDED_UP, ""),
  BINARY(floor_mod, 8, modulo(a, b), REST " + (" ROUNDED_UP " ? {b} : 0)", ""),
  BINARY(mul_high, 2, high_half(a, b), "mul_hi({a}, {b})", ""),
  UNARY(bit_not, 1, ~a, "~{a}", ""),
  BINARY(shift_left, 1, b < 8 * sizeof a ? wrapping(a) << b : 0, "(u64){b} < {bits} ? ({W}){a} << " TURN " : 0", ""),
  BINARY(shift_right, 1, b < 8 * sizeof a ? wrapping(a >> b) : negative(a) ? ~Word{0} : 0,
         "(u64){b} < {bits} ? ({T})({a} >> " TURN ") : ({T})({a} < 0 ? -1 : 0)", ""),
  BINARY(rotl, 1, std::rotl(as_unsigned(a), static_cast<int>(b % 64)),
         "({W})({U}){a} << " TURN " | ({W})({U}){a} >> " BACK, ""),
  BINARY(rotr, 1, std::rotr(as_unsigned(a), static_cast<int>(b % 64)),
         "({W})({U}){a} >> " TURN " | ({W})({U}){a} << " BACK, ""),
  UNARY(popcount, 1, std::popcount(as_unsigned(a)), "popcount(({W})({U}){a})", ""),
  UNARY(countl_zero, 1, std::countl_zero(as_unsigned(a)), "clz(({W})({U}){a}) - (8 * sizeof({W}) - {bits})", ""),
  UNARY(countr_zero, 2, std::countr_zero(as_unsigned(a)), "popcount(({W})({U})(~({W}){a} & (({W}){a} - 1)))", ""),
  BINARY(inside, 1, as_unsigned(a) < as_unsigned(b), "({U}){a} < ({U}){b}", ""),
  BINARY(wrap_index, 2, modulo(a, b), "wrap_index({a}, {b})", ""),
  BINARY(mirror_index, 2, mirrored(a, b), "mirror_index({a}, {b})", ""),
  MATH_1(sqrt, 8),
  UNARY(rsqrt, 4, 1 / std::sqrt(a), "", "rsqrt({a})"),
  MATH_1(cbrt, 20), MATH_1(exp, 20), MATH_1(exp2, 20), MATH_1(expm1, 20), MATH_1(log, 20), MATH_1(log2, 20),
  MATH_1(log10, 20), MATH_1(log1p, 20), MATH_2(pow, 40), MATH_2(hypot, 20), MATH_1(sin, 20), MATH_1(cos, 20),
  MATH_1(tan, 20), MATH_1(asin, 20), MATH_1(acos, 20), MATH_1(atan, 20), MATH_2(atan2, 40), MATH_1(sinh, 20),
  MATH_1(cosh, 20), MATH_1(tanh, 20), MATH_1(asinh, 40), MATH_1(acosh, 40), MATH_1(atanh, 40), MATH_1(erf, 20),
  MATH_1(erfc, 40), MATH_1(lgamma, 80), MATH_1(tgamma, 80), MATH_1(floor, 1), MATH_1(ceil, 1), MATH_1(trunc, 1),
  MATH_1(round, 2), MATH_1(rint, 1), MATH_2(fmod, 40),
  entry<Op::fma, 3>("fma", 1, [](auto a, auto b, auto c) { return std::fma(a, b, c); }, "", "fma({a}, {b}, {c})"),
  MATH_2(copysign, 1),
  BINARY(fmin, 1, std::isnan(a) ? b : std::isnan(b) ? a : least(a, b), "",
         "{a} != {a} ? {b} : {b} != {b} ? {a} : minimum_{T}({a}, {b})"),
  BINARY(fmax, 1, std::isnan(a) ? b : std::isnan(b) ? a : greatest(a, b), "",
         "{a} != {a} ? {b} : {b} != {b} ? {a} : maximum_{T}({a}, {b})"),
  UNARY(isnan, 1, std::isnan(a), "", "{a} != {a}"),
  UNARY(isinf, 1, std::isinf(a), "", "fabs({a}) == ({T})as_f32(0x7f800000u)"),
  UNARY(isfinite, 1, std::isfinite(a), "", "fabs({a}) < ({T})as_f32(0x7f800000u)"),
  UNARY(signbit, 1, std::signbit(a), "", "as_{U}({a}) >> ({bits} - 1)"),
  OpInfo{Op::cast, "cast", 1}, OpInfo{Op::bit_cast, "bit_cast"}, OpInfo{Op::select, "select", 1},
  OpInfo{Op::check, "check", 1}, OpInfo{Op::guard, "guard"}, OpInfo{Op::load, "load"},
  OpInfo{Op::constant, "constant"}, OpInfo{Op::parameter, "parameter"}, OpInfo{Op::argument, "argument"},
  OpInfo{Op::branch, "branch", 1}, OpInfo{Op::while_loop, "while_loop", 100}, OpInfo{Op::for_loop, "for_loop", 100},
  OpInfo{Op::reduce, "reduce", 100}, OpInfo{Op::result, "result"}, OpInfo{Op::nest, "nest"},
};
// clang-format on

static_assert(std::ranges::is_sorted(table, {}, &OpInfo::op) && table.size() == static_cast<std::size_t>(Op::nest) + 1,
              "the table follows the enumeration");

}  // namespace

const OpInfo& info(Op op) { return table[static_cast<std::size_t>(op)]; }

}  // namespace keel::detail::ir
