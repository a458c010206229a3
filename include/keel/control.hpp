// Choices, loops and requirements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/array_expr.hpp"
#include "keel/detail/state.hpp"

namespace keel {
namespace detail {

/// A `bool` or its Expr, with the line that gave it.
struct Condition {
  template <Operand C>
  // NOLINTNEXTLINE(google-explicit-constructor): an argument type
  Condition(const C& c, Location place = here()) : value(condition(c, place)), source(place) {
    static_assert(!ArrayLike<C>, "keel: this needs one bool, not an array of them; use all or any");
  }

  Value value;
  Location source;
};

}  // namespace detail

/// `a` where `c` holds, else `b`. A failure in the side not taken is no failure, but both may be evaluated.
template <detail::Operand C, detail::Operand A, detail::Operand B>
auto select(const C& c, const A& a, const B& b, detail::Location source = detail::here()) {
  using T = detail::common_t<A, B>;
  const detail::Value condition = detail::condition(c, source);
  detail::Values chosen = detail::to_values<T>(detail::as_scalar(a), source);
  const detail::Values other = detail::to_values<T>(detail::as_scalar(b), source);
  for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = detail::select(condition, chosen[k], other[k], source);
  return detail::Access::make<detail::Lifted<T, C, A, B>>(chosen);
}

/// Runs one of two branches, which give states: scalars, arrays, or tuples, pairs, arrays and structs of them.
template <class IfTrue, class IfFalse>
auto cond(const Expr<bool>& c, IfTrue if_true, IfFalse if_false, detail::Location source = detail::here()) {
  static_assert(std::is_invocable_v<IfTrue&> && std::is_invocable_v<IfFalse&>,
                "keel: cond's branches are functions, as in [&] { return x; }; for values, use select");
  using State = detail::join_state_t<decltype(if_true()), decltype(if_false())>;
  return detail::make_state<State>(detail::branch(
      detail::condition(c, source), detail::layout_of<State>(),
      [&](detail::Fields) { return detail::state_values<State>(if_true(), source); },
      [&](detail::Fields) { return detail::state_values<State>(if_false(), source); }, source));
}

/// Replaces `state` by `body(state)` while `test(state)` holds.
template <class Initial, class Test, class Body>
auto while_loop(const Initial& state, Test test, Body body, detail::Location source = detail::here()) {
  using State = detail::state_t<Initial>;
  static_assert(std::is_invocable_v<Test&, State&> && std::is_invocable_v<Body&, State&>,
                "keel: while_loop's test and body each take the whole state, as in [&](auto state) {...}");
  return detail::make_state<State>(detail::while_loop(
      detail::state_values<State>(state, source), detail::layout_of<State>(),
      [&](detail::Fields values) {
        auto now = detail::make_state<State>(values);
        return detail::Values{detail::Condition(test(now), source).value};
      },
      [&](detail::Fields values) {
        auto now = detail::make_state<State>(values);
        return detail::state_values<State>(body(now), source);
      },
      source));
}

/// Replaces `state` by `body(i, state)` for each `i` in `[begin, end)`.
template <class Initial, class Body>
auto for_loop(const detail::Integer& begin, const detail::Integer& end, const Initial& state, Body body,
              detail::Location source = detail::here()) {
  using State = detail::state_t<Initial>;
  static_assert(std::is_invocable_v<Body&, Expr<std::int64_t>&, State&>,
                "keel: for_loop's body takes the index and the whole state, as in [&](auto i, auto state) {...}");
  return detail::make_state<State>(detail::for_loop(
      begin.value, end.value, detail::state_values<State>(state, source), detail::layout_of<State>(),
      [&](detail::Fields values) {
        auto i = detail::take<Expr<std::int64_t>>(values);
        auto now = detail::make_state<State>(values);
        return detail::state_values<State>(body(i, now), source);
      },
      source));
}

/// A `for_loop` whose body gives a `std::pair` of the next state and an output, which is a state too. The result is a
/// `std::pair` of the last state and the outputs, stacked along a new first axis.
template <class Initial, class Body>
auto collect_loop(const detail::Integer& begin, const detail::Integer& end, const Initial& state, Body body,
                  detail::Location source = detail::here()) {
  using State = detail::state_t<Initial>;
  static_assert(std::is_invocable_v<Body&, Expr<std::int64_t>&, State&>,
                "keel: collect_loop's body takes the index and the whole state, as in [&](auto i, auto state) {...}");
  using Result = std::invoke_result_t<Body&, Expr<std::int64_t>&, State&>;
  static_assert(
      requires(Result given) { given.first, given.second; },
      "keel: collect_loop's body gives a std::pair of the next state and an output");
  using Output = detail::state_t<typename Result::second_type>;
  return detail::make_state<std::pair<State, detail::stacked_t<Output, 1>>>(detail::collect_loop(
      begin.value, end.value, detail::state_values<State>(state, source), detail::layout_of<State>(),
      detail::layout_of<Output>(),
      [&](detail::Fields values) {
        auto i = detail::take<Expr<std::int64_t>>(values);
        auto now = detail::make_state<State>(values);
        const Result given = body(i, now);
        detail::Values next = detail::state_values<State>(given.first, source);
        detail::append_state<Output>(next, given.second, source);
        return next;
      },
      source));
}

/// `value`, or a `RequirementError` if `c` is false. Each `{}` in `text` shows one of the numbers in `arguments`.
template <detail::ScalarLike X, detail::ScalarLike... Arguments>
auto require(const detail::Condition& c, const X& value, std::string_view text, const Arguments&... arguments) {
  using T = detail::element_t<X>;
  const detail::Values shown{detail::convert<detail::unwrap_t<Arguments>>(arguments, c.source)...};
  return detail::make_expr<T>(detail::require(c.value, detail::to_values<T>(value, c.source), text, shown, c.source));
}

}  // namespace keel
