// The C++ operators of Expr, ArrayExpr and Array.
//
// An operator cannot have a default argument, so it learns its caller's line from an operand that converts to
// `Located`. That operand must not be deduced, which makes the operators friends of a base class. Of two different
// operand types, the one with the greater `seniority` supplies the operator, so that exactly one is viable.
#pragma once

#include <concepts>
#include <iosfwd>
#include <type_traits>
#include <utility>

#include "keel/detail/elementwise.hpp"
#include "keel/detail/fieldwise.hpp"

namespace keel::detail {

// NOLINTBEGIN(google-explicit-constructor): the conversion is the point
template <class X>
struct Located {
  template <std::same_as<X> Same>
  Located(const Same& x, Location place = here()) : value(x), source(place) {}

  const X& value;
  Location source;
};

/// The name that a compound assignment rebinds.
template <class X>
struct Rebound {
  template <std::same_as<X> Same>
  Rebound(Same& x, Location place = here()) : value(x), source(place) {}

  X& value;
  Location source;
};
// NOLINTEND(google-explicit-constructor)

template <class X>
inline constexpr int seniority = [] {
  using T = unwrap_t<X>;
  if constexpr (!is_expr<X> && !ArrayLike<X>) {
    return 0;
  } else {
    const int kind = is_expr<X> ? 1 : 2 + int{std::same_as<X, ArrayExpr<T, rank_of<X>>>};
    const bool twin =
        std::same_as<T, long long> || std::same_as<T, unsigned long long> || std::same_as<T, char> || is_complex<T>;
    const int types = 16 * static_cast<int>(field_types<T>.front()) + static_cast<int>(field_types<T>.back());
    const int flavour = Choice<T> ? 3 : Enumeration<T> ? 2 : int{twin};
    return ((kind * 16 + static_cast<int>(rank_of<X>)) * 256 + types) * 4 + flavour;
  }
}();

template <class X, class Self>
concept RightOperandOf = Operand<X> && !std::same_as<X, Self> && seniority<X> <= seniority<Self>;

template <class X, class Self>
concept LeftOperandOf = Operand<X> && (seniority<X> < seniority<Self>);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operator symbols
#define KEEL_DETAIL_MIXED(symbol, ...)                       \
  template <RightOperandOf<Self> B>                          \
  friend auto operator symbol(Located<Self> a, const B& b) { \
    return __VA_ARGS__(a.source, a.value, b);                \
  }                                                          \
  template <LeftOperandOf<Self> A>                           \
  friend auto operator symbol(const A& a, Located<Self> b) { \
    return __VA_ARGS__(b.source, a, b.value);                \
  }

#define KEEL_DETAIL_OPERATOR(symbol, ...) \
  KEEL_DETAIL_MIXED(symbol, __VA_ARGS__)  \
  friend auto operator symbol(Located<Self> a, Located<Self> b) { return __VA_ARGS__(a.source, a.value, b.value); }

// The built-in `&&`, `||` and `!` are viable through `operator bool`, and only an exact operand beats them.
#define KEEL_DETAIL_LOGICAL(symbol, ...)                                                                    \
  KEEL_DETAIL_MIXED(symbol, __VA_ARGS__)                                                                    \
  friend auto operator symbol(const Self& a, Located<Self> b) { return __VA_ARGS__(b.source, a, b.value); } \
  friend auto operator symbol(const Self& a, std::same_as<bool> auto b) { return __VA_ARGS__({}, a, b); }   \
  friend auto operator symbol(std::same_as<bool> auto a, const Self& b) { return __VA_ARGS__({}, a, b); }

#define KEEL_DETAIL_ARITHMETIC(symbol, ...)                      \
  KEEL_DETAIL_OPERATOR(symbol, __VA_ARGS__)                      \
  template <Operand B>                                           \
  friend Self& operator symbol##=(Rebound<Self> a, const B& b) { \
    return a.value = __VA_ARGS__(a.source, a.value, b);          \
  }

#define KEEL_DETAIL_STEP_BY_ONE(symbol, op)                                                                     \
  friend Self& operator symbol(Rebound<Self> a) { return a.value = elementwise<Op::op>(a.source, a.value, 1); } \
  friend Self operator symbol(Rebound<Self> a, int) {                                                           \
    return std::exchange(a.value, elementwise<Op::op>(a.source, a.value, 1));                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

template <Op op, class A, class B>
auto swapped(Location source, const A& a, const B& b) {
  return elementwise<op>(source, b, a);
}

template <class A, class B>
auto not_equal(Location source, const A& a, const B& b) {
  return elementwise<Op::logical_not>(source, detail::equal(source, a, b));
}

template <Value (*connect)(const Value&, const Value&, Location), class A, class B>
auto logical(Location source, const A& a, const B& b) {
  return lift<bool, A, B>(connect(condition(a, source), condition(b, source), source));
}

template <class Self>
class Operators {
  KEEL_DETAIL_ARITHMETIC(+, additive<Op::add>)
  KEEL_DETAIL_ARITHMETIC(-, additive<Op::subtract>)
  KEEL_DETAIL_ARITHMETIC(*, multiplicative<Op::multiply>)
  KEEL_DETAIL_ARITHMETIC(/, multiplicative<Op::divide>)
  KEEL_DETAIL_ARITHMETIC(%, elementwise<Op::remainder>)
  KEEL_DETAIL_ARITHMETIC(&, elementwise<Op::bit_and>)
  KEEL_DETAIL_ARITHMETIC(|, elementwise<Op::bit_or>)
  KEEL_DETAIL_ARITHMETIC(^, elementwise<Op::bit_xor>)
  KEEL_DETAIL_ARITHMETIC(<<, detail::shift<Op::shift_left>)
  KEEL_DETAIL_ARITHMETIC(>>, detail::shift<Op::shift_right>)
  KEEL_DETAIL_OPERATOR(==, detail::equal)
  KEEL_DETAIL_OPERATOR(!=, detail::not_equal)
  KEEL_DETAIL_OPERATOR(<, elementwise<Op::less>)
  KEEL_DETAIL_OPERATOR(<=, elementwise<Op::less_equal>)
  KEEL_DETAIL_OPERATOR(>, swapped<Op::less>)
  KEEL_DETAIL_OPERATOR(>=, swapped<Op::less_equal>)
  KEEL_DETAIL_LOGICAL(&&, logical<logical_and>)
  KEEL_DETAIL_LOGICAL(||, logical<logical_or>)

  KEEL_DETAIL_STEP_BY_ONE(++, add)
  KEEL_DETAIL_STEP_BY_ONE(--, subtract)

  friend Self operator+(Located<Self> a) { return a.value; }
  friend auto operator-(Located<Self> a) { return additive<Op::negate>(a.source, a.value); }
  friend auto operator~(Located<Self> a) { return elementwise<Op::bit_not>(a.source, a.value); }
  friend auto operator!(const Self& a) { return elementwise<Op::logical_not>({}, a); }

 public:
  template <class Later = Self>
  explicit operator bool() const {
    static_assert(never<Later>,
                  "keel: C++ cannot branch on a value that is still to be computed; use keel::select or keel::cond");
    return false;
  }

  template <Primitive T>
    requires(!std::same_as<T, bool>)
  explicit operator T() const {
    static_assert(never<T>, "keel: convert an Expr with keel::cast<T>(x), or get its value with keel::run(x)");
    return {};
  }
};

template <class X>
  requires is_expr<X> || (ArrayLike<X> && !std::same_as<X, Array<unwrap_t<X>, rank_of<X>>>)
std::ostream& operator<<(std::ostream& out, const X& /*x*/) {
  static_assert(never<X>, "keel: this is still to be computed; print keel::run(x)");
  return out;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator symbol
#define KEEL_DETAIL_ON_HOST_VARIABLE(symbol)                                                                      \
  template <Primitive T, class U>                                                                                 \
  void operator symbol(T& /*variable*/, const Expr<U>& /*x*/) {                                                   \
    static_assert(never<T>, "keel: a host variable cannot take an Expr; declare it as in Expr<float> total = 0"); \
  }
// NOLINTEND(bugprone-macro-parentheses)

KEEL_DETAIL_ON_HOST_VARIABLE(+=)
KEEL_DETAIL_ON_HOST_VARIABLE(-=)
KEEL_DETAIL_ON_HOST_VARIABLE(*=)
KEEL_DETAIL_ON_HOST_VARIABLE(/=)

#undef KEEL_DETAIL_ON_HOST_VARIABLE
#undef KEEL_DETAIL_STEP_BY_ONE
#undef KEEL_DETAIL_ARITHMETIC
#undef KEEL_DETAIL_LOGICAL
#undef KEEL_DETAIL_OPERATOR
#undef KEEL_DETAIL_MIXED

}  // namespace keel::detail
