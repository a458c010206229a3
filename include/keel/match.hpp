// match: branching on the alternative that an optional or variant holds.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/detail/state.hpp"
#include "keel/map.hpp"

namespace keel {
namespace detail {

/// Calls the function for alternative `K`. An optional's come in the other order: first that of the value.
template <std::size_t K, class T, class Functions>
auto call_for_alternative(const Expr<T>& x, Functions& functions) {
  using Item = alternative_t<T, K>;
  auto& f = std::get < is_std_optional<T> ? 1 - K : K > (functions);
  if constexpr (!Empty<Item>) {
    static_assert(std::is_invocable_v<decltype(f), Expr<Item>&>,
                  "keel: each function of a match takes the Expr of its alternative; an optional's value comes first");
    auto item = alternative_of<K>(x);
    return f(item);
  } else if constexpr (is_std_optional<T> || std::is_invocable_v<decltype(f)>) {
    static_assert(std::is_invocable_v<decltype(f)>, "keel: the function for an empty optional takes no argument");
    return f();
  } else {
    return f(Item{});
  }
}

/// Tests for the alternatives from `K` on, in turn. The last needs no test.
template <class State, std::size_t K, class T, class Functions>
Values branch_on_tag(const Expr<T>& x, Functions& functions, Location source) {
  const auto own = [&](Fields /*none*/) { return state_values<State>(call_for_alternative<K>(x, functions), source); };
  if constexpr (K + 1 == alternative_count<T>) {
    return own({});
  } else {
    const auto later = [&](Fields /*none*/) { return branch_on_tag<State, K + 1>(x, functions, source); };
    const Value tag = convert<tag_t<T>>(static_cast<tag_t<T>>(K), source);
    return branch(apply(Op::equal, {Access::values(x)[0], tag}, source), layout_of<State>(), own, later, source);
  }
}

template <class X, class... Fs>
auto match_with(Location source, const X& x, Fs... fs) {
  using T = element_t<X>;
  static_assert(Choice<T> && !ArrayLike<X>,
                "keel: match takes one std::optional or std::variant; for an array of them use it inside map, "
                "and for an enumeration use select or cond");
  static_assert(sizeof...(Fs) == alternative_count<T>, "keel: match takes one function for each alternative");
  const Expr<T> choice = make_expr<T>(to_values<T>(x, source));
  std::tuple<Fs&...> functions(fs...);
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    using State = join_state_t<decltype(call_for_alternative<K>(choice, functions))...>;
    return make_state<State>(branch_on_tag<State, 0>(choice, functions, source));
  }(std::index_sequence_for<Fs...>{});
}

}  // namespace detail

/// Runs the function of the alternative that `x` holds, as `cond` runs a branch. For a variant there is one for each
/// alternative, in order, which takes its Expr; that of an empty type may take nothing. For an optional they are
/// `f(value)` and `g()`.
///
/// A pack cannot be followed by a default argument, so this overload has places for six functions and learns the
/// caller's line. The next takes any more.
template <detail::Operand X, class A, class B = detail::Absent, class C = detail::Absent, class D = detail::Absent,
          class E = detail::Absent, class F = detail::Absent>
auto match(const X& x, const A& a, const B& b = {}, const C& c = {}, const D& d = {}, const E& e = {}, const F& f = {},
           detail::Location source = detail::here()) {
  return detail::with_present([&](const auto&... fs) { return detail::match_with(source, x, fs...); }, a, b, c, d, e,
                              f);
}

template <detail::Operand X, class... Fs>
  requires(sizeof...(Fs) > 6)
auto match(const X& x, const Fs&... fs) {
  return detail::match_with({}, x, fs...);
}

}  // namespace keel
