// States: what a loop carries, a branch gives and a program returns.
//
// A state is a tree. Its leaves, the *items*, are scalars and arrays. Its inner nodes are *containers*, whose children
// `Parts` gives. Only `Container` and `Refill` know the kinds of container.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/array_expr.hpp"

namespace keel::detail {

/// Whether an array or a KEEL_STATE struct is somewhere in `X`, so that it cannot be one element.
template <class X>
constexpr bool exceeds_element() {
  if constexpr (is_std_array<X>) {
    return exceeds_element<typename X::value_type>();
  } else if constexpr (Compound<X> && !DeclaredStruct<X>) {
    return []<std::size_t... K>(std::index_sequence<K...>) {
      return (exceeds_element<part_t<X, K>>() || ...);
    }(std::make_index_sequence<part_count<X>>{});
  } else {
    return ArrayLike<X> || StateStruct<X>;
  }
}

template <class X>
concept Container = is_std_tuple<X> || (Compound<X> && exceeds_element<X>());

template <class X>
struct Traced {
  static_assert(Operand<X>,
                "keel: return a scalar, an array, or a std::tuple of them; declare a struct of them with KEEL_STATE");
  using type = Lifted<element_t<X>, X>;
};

/// An item as an Expr or an ArrayExpr.
template <class X>
using traced_t = typename Traced<X>::type;

/// Whether `X` consists of Exprs and ArrayExprs alone.
template <class X>
constexpr bool is_traced() {
  if constexpr (is_std_array<X>) {
    return is_traced<typename X::value_type>();
  } else if constexpr (Compound<X>) {
    return []<std::size_t... K>(std::index_sequence<K...>) {
      return (is_traced<part_t<X, K>>() && ...);
    }(std::make_index_sequence<part_count<X>>{});
  } else {
    return is_expr<X> || std::same_as<X, ArrayExpr<unwrap_t<X>, rank_of<X>>>;
  }
}

template <class X, template <class> class Change, class = std::make_index_sequence<Container<X> ? part_count<X> : 0>>
struct ChangeItems {
  using type = Change<X>;
};

/// The state `X` with each item `I` replaced by `Change<I>`. A struct that would change becomes a tuple.
template <class X, template <class> class Change>
using change_items_t = typename ChangeItems<std::remove_cvref_t<X>, Change>::type;

/// `X` in Exprs and ArrayExprs alone.
template <class X>
using state_t = change_items_t<X, traced_t>;

/// A container of the kind of `C` for other `Children`.
template <class C, class... Children>
struct Refill {
  using type = std::tuple<Children...>;
};

template <class A, class B, class... Children>
struct Refill<std::pair<A, B>, Children...> {
  using type = std::pair<Children...>;
};

template <class T, std::size_t N, class First, class... Rest>
struct Refill<std::array<T, N>, First, Rest...> {
  using type = std::array<First, N>;
};

template <StateStruct C, class... Children>
struct Refill<C, Children...> {
  static_assert(is_traced<C>(),
                "keel: the fields of a KEEL_STATE are Exprs, ArrayExprs or states of them, not Arrays or host values");
  using Own = state_t<decltype(Struct<C>::tie(std::declval<C&>()))>;
  using type = std::conditional_t<std::same_as<std::tuple<Children...>, Own>, C, std::tuple<Children...>>;
};

template <Container X, template <class> class Change, std::size_t... K>
struct ChangeItems<X, Change, std::index_sequence<K...>> : Refill<X, change_items_t<part_t<X, K>, Change>...> {};

/// The state that the results of branches have in common.
template <class... Xs>
struct JoinState;

template <class... Xs>
using join_state_t = typename JoinState<std::remove_cvref_t<Xs>...>::type;

/// The first of `Xs` that is a struct, since the others may be tuples of its fields. If none is, the last.
template <class X, class... Rest>
auto leading_container() {
  if constexpr (StateStruct<X> || sizeof...(Rest) == 0) {
    return std::type_identity<X>{};
  } else {
    return leading_container<Rest...>();
  }
}

template <class... Xs>
struct JoinState {
  static_assert(!((Container<Xs> && exceeds_element<Xs>()) || ...),
                "keel: all branches must give states with the same parts");
  using type = Lifted<common_t<Xs...>, Xs...>;
};

template <Container X, Container... Rest>
  requires((part_count<X> == part_count<Rest>) && ...)
struct JoinState<X, Rest...> {
  using Lead = typename decltype(leading_container<X, Rest...>())::type;

  template <std::size_t K>
  using Child = join_state_t<part_t<X, K>, part_t<Rest, K>...>;

  template <std::size_t... K>
  static typename Refill<Lead, Child<K>...>::type of(std::index_sequence<K...>);

  using type = decltype(of(std::make_index_sequence<part_count<X>>{}));
};

/// Calls `f(std::type_identity<Item>{})` for each item of a state, or of what running one gives.
template <class State, class F>
void for_each_item(const F& f) {
  if constexpr (Container<State>) {
    for_each_index<part_count<State>>([&](auto k) { for_each_item<part_t<State, k>>(f); });
  } else {
    f(std::type_identity<State>{});
  }
}

template <class State>
StateLayout layout_of() {
  StateLayout layout;
  for_each_item<State>([&]<class Item>(std::type_identity<Item>) {
    layout.widths.push_back(field_count<element_t<Item>>);
    layout.has_arrays = layout.has_arrays || rank_of<Item> > 0;
  });
  return layout;
}

/// Appends the values of `x`, converted to a `State`. A tuple may stand for any container of as many parts.
template <class State, class X>
auto append_state(Values& out, const X& x, Location source, OutOfRange rule = OutOfRange::refuse) {
  if constexpr (!Container<State>) {
    static_assert(ArrayLike<State> == ArrayLike<X> && rank_of<State> == rank_of<X>,
                  "keel: every round of a loop and all branches must give arrays of the same ranks, "
                  "and an argument must have the rank of its parameter");
    append<element_t<State>>(out, as_scalar(x), source, rule);
  } else if constexpr (has_parts_of<State, unwrap_t<X>>() && !ArrayLike<X>) {
    for_each_index<part_count<State>>(
        [&](auto k) { append_state<part_t<State, k>>(out, part_of<k>(x), source, rule); });
  } else {
    static_assert(never<X>,
                  "keel: a loop's body must return a tuple like its initial state, "
                  "and an argument must have the parts of its parameter");
  }
}

template <class State, class X>
auto state_values(const X& x, Location source) {
  Values values;
  append_state<State>(values, x, source);
  return values;
}

/// The `C` whose parts `make(std::type_identity<Part>{})` gives, in order.
template <Compound C, class F>
C make_from_parts(const F& make) {
  if constexpr (StateStruct<C> && std::default_initializable<C>) {
    C made{};
    for_each_index<part_count<C>>(
        [&](auto k) { Parts<C>::template get<k>(made) = make(std::type_identity<part_t<C, k>>{}); });
    return made;
  } else {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return C{make(std::type_identity<part_t<C, K>>{})...};  // Braces evaluate in order.
    }(std::make_index_sequence<part_count<C>>{});
  }
}

/// The `State` that the front of `values` holds. Moves past it.
template <class State>
State take_state(Fields& values) {
  if constexpr (Compound<State>) {
    return make_from_parts<State>([&]<class Part>(std::type_identity<Part>) { return take_state<Part>(values); });
  } else {
    return take<State>(values);
  }
}

template <class State>
State make_state(Fields values) {
  return take_state<State>(values);
}

/// Calls `f` on the `Items` (Exprs or states) that `values` holds.
template <class... Items, class F>
auto call(F& f, Fields values) {
  static_assert(std::is_invocable_v<F&, Items&...>,
                "keel: the function must take one Expr (or `auto`, but no float or int) for each operand or axis; "
                "a zip is one operand");
  auto arguments = make_state<std::tuple<Items...>>(values);
  return std::apply(f, arguments);
}

template <std::size_t R, class F>
auto call_with_index(F& f, Fields index) {
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return detail::call<std::tuple_element_t<K, Index<R>>...>(f, index);
  }(std::make_index_sequence<R>{});
}

/// The element type of what a scalar function returned.
template <class X>
struct Returned {
  static_assert(ScalarLike<X>, "keel: a scalar function must return an Expr, a number, or a tuple or array of them");
  using type = element_t<X>;
};

template <class X>
using returned_t = typename Returned<std::remove_cvref_t<X>>::type;

template <std::size_t R>
struct WithAxes {
  template <class Item>
  using type = ArrayExpr<element_t<Item>, R + rank_of<Item>>;
};

/// The state `X` with `R` more axes in front of each item.
template <class X, std::size_t R>
using stacked_t = change_items_t<state_t<X>, WithAxes<R>::template type>;

/// What a function's results of type `X` are gathered as. Scalars, and tuples of them, are the elements of one array.
template <class X>
using Gathered = typename std::conditional_t<exceeds_element<X>(), std::type_identity<X>, Traced<X>>::type;

/// Calls `operation(layout, callback)`, which stacks the results of `f(values)` along `R` axes.
template <std::size_t R, class F, class Operation>
auto stack_results(const F& f, const Operation& operation, Location source) {
  using State = state_t<Gathered<decltype(f(Fields{}))>>;
  return make_state<stacked_t<State, R>>(
      operation(layout_of<State>(), [&](Fields values) { return state_values<State>(f(values), source); }));
}

/// An operator on elements of type `T`, as a function of untyped values.
template <class T, class F>
auto combiner(F& f, Location source) {
  return [&f, source](Fields operands) { return to_values<T>(detail::call<Expr<T>, Expr<T>>(f, operands), source); };
}

}  // namespace keel::detail
