// This follows NumPy's `npy_divmod`. The quotient comes from the exact remainder, since `floor(a / b)` is one too large
// where `a / b` rounds up to a whole number, as 1 / 0.1 does.
#include "trace/floor_division.hpp"

#include "trace/library.hpp"

namespace keel::detail::trace {
namespace {

template <class T>
Expr<T> divided(Op op, const Expr<T>& a, const Expr<T>& b) {
  const Expr<T> remainder = fmod(a, b);
  const Bool has_wrong_sign = remainder != 0 && (remainder < 0) != (b < 0);
  if (op == Op::floor_mod) {
    return keel::select(remainder == 0, copysign(T{0}, b), keel::select(has_wrong_sign, remainder + b, remainder));
  }
  const Expr<T> plain = a / b, truncated = (a - remainder) / b;
  const Expr<T> nearly_whole = keel::select(has_wrong_sign, truncated - 1, truncated), below = floor(nearly_whole);
  const Expr<T> whole = keel::select(nearly_whole - below > 0.5, below + 1, below);
  return keel::select(b == 0, plain, keel::select(nearly_whole == 0, copysign(T{0}, plain), whole));
}

}  // namespace

Value floor_division(Op op, const Value& a, const Value& b, Location source) {
  return map_mixed(
      std::array{a, b},
      [&](Fields x) {
        if (type_of(x[0]) == Type::f32) return Values{untyped(divided(op, lift<float>(x[0]), lift<float>(x[1])))};
        return Values{untyped(divided(op, lift<double>(x[0]), lift<double>(x[1])))};
      },
      source)[0];
}

}  // namespace keel::detail::trace
