// `+`, `-`, `*` and `/`, which go field by field on compound elements as they would on vectors.
#pragma once

#include <cstddef>
#include <type_traits>

#include "keel/detail/elementwise.hpp"

namespace keel::detail {

/// An operand whose elements are tuples, pairs, arrays or structs.
template <class X>
concept CompoundOperand = Compound<unwrap_t<X>> && !is_complex<unwrap_t<X>>;

/// Appends `op(x, others...)` for each number in the operand `x`. The `others` have the same parts.
template <class F, class X, class... Others>
auto append_fieldwise(Values& out, const F& op, const X& x, const Others&... others) {
  if constexpr (CompoundOperand<X>) {
    for_each_index<Parts<unwrap_t<X>>::count>(
        [&](auto k) { append_fieldwise(out, op, part_of<k>(x), part_of<k>(others)...); });
  } else {
    const auto result = op(x, others...);
    out.insert(out.end(), Access::values(result).begin(), Access::values(result).end());
  }
}

/// The type of a compound operand's field once it has met the number `N`.
template <class N>
struct Scaled {
  template <class Field>
  using OfExpr = common_t<Expr<Field>, N>;

  template <class X>
  using Of = std::conditional_t<is_expr<X>, change_fields_t<unwrap_t<X>, OfExpr>, common_t<X, N>>;
};

template <class X, class N>
using scaled_t = change_fields_t<scalar_t<X>, Scaled<N>::template Of>;

template <class Result, class F, class... Xs>
auto fieldwise(const F& op, const Xs&... xs) {
  Values fields;
  append_fieldwise(fields, op, xs...);
  return Access::make<Result>(fields);
}

/// `+` or `-`, of two operands or of one.
template <Op op, class... Xs>
auto additive(Location source, const Xs&... xs) {
  if constexpr ((CompoundOperand<Xs> && ...)) {
    using T = common_t<Xs...>;
    return fieldwise<Lifted<T, Xs...>>([&](const auto&... fields) { return elementwise<op>(source, fields...); },
                                       make_expr<T>(to_values<T>(as_scalar(xs), source))...);
  } else {
    static_assert(!(CompoundOperand<Xs> || ...), "keel: + and - take two compound elements, not one and a number");
    return elementwise<op>(source, xs...);
  }
}

/// `*` or `/`.
template <Op op, class A, class B>
auto multiplicative(Location source, const A& a, const B& b) {
  if constexpr (CompoundOperand<A> && Number<unwrap_t<B>>) {
    return fieldwise<Lifted<scaled_t<A, B>, A, B>>(
        [&](const auto& field) { return elementwise<op>(source, field, as_scalar(b)); }, as_scalar(a));
  } else if constexpr (Number<unwrap_t<A>> && CompoundOperand<B>) {
    return fieldwise<Lifted<scaled_t<B, A>, A, B>>(
        [&](const auto& field) { return elementwise<op>(source, as_scalar(a), field); }, as_scalar(b));
  } else {
    static_assert(!CompoundOperand<A> && !CompoundOperand<B>,
                  "keel: * and / take a compound element and a number; unpack the elements, with auto [a, b] = x");
    return elementwise<op>(source, a, b);
  }
}

}  // namespace keel::detail
