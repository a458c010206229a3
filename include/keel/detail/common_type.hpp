// The element type in which the operands of an operation meet.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/detail/convert.hpp"

namespace keel::detail {

template <class A, class B>
auto join();

/// What two operands have in common. A host number stays a host number, free to take the type of a third.
template <class A, class B>
using join_t = typename decltype(join<std::remove_cvref_t<A>, std::remove_cvref_t<B>>())::type;

template <class A, class B, std::size_t... K>
auto join_parts(std::index_sequence<K...> /*parts*/) {
  using Joined =
      std::tuple<join_t<decltype(part_of<K>(std::declval<A>())), decltype(part_of<K>(std::declval<B>()))>...>;
  if constexpr (is_std_array<unwrap_t<A>> && is_std_array<unwrap_t<B>>) {
    return std::type_identity<std::array<std::tuple_element_t<0, Joined>, sizeof...(K)>>{};
  } else if constexpr (!is_std_tuple<unwrap_t<A>> && !is_std_tuple<unwrap_t<B>> && sizeof...(K) == 2) {
    return std::type_identity<std::pair<std::tuple_element_t<K, Joined>...>>{};
  } else {
    return std::type_identity<Joined>{};
  }
}

template <class A, class B>
constexpr bool is_variant_with() {
  if constexpr (Choice<unwrap_t<A>> && !is_std_optional<unwrap_t<A>>) {
    return converts<element_t<A>, B>();
  } else {
    return false;
  }
}

/// An alternative joins its variant. A value joins an optional, or `std::nullopt`, in an optional.
template <class A, class B>
auto join_choices() {
  if constexpr (is_variant_with<A, B>() || is_variant_with<B, A>()) {
    return std::type_identity<std::conditional_t<is_variant_with<A, B>(), A, B>>{};
  } else if constexpr (std::same_as<A, std::nullopt_t> || std::same_as<B, std::nullopt_t>) {
    return std::type_identity<std::optional<contents_t<std::conditional_t<std::same_as<A, std::nullopt_t>, B, A>>>>{};
  } else if constexpr (is_std_optional<unwrap_t<A>> || is_std_optional<unwrap_t<B>>) {
    return std::type_identity<std::optional<join_t<contents_t<A>, contents_t<B>>>>{};
  } else {
    return std::type_identity<std::conditional_t<Choice<unwrap_t<A>>, A, B>>{};
  }
}

template <class A, class B>
auto join() {
  using T = unwrap_t<A>;
  using U = unwrap_t<B>;
  if constexpr (std::same_as<T, U>) {
    return std::type_identity<std::conditional_t<is_expr<A>, A, B>>{};
  } else if constexpr (Choice<T> || Choice<U> || std::same_as<A, std::nullopt_t> || std::same_as<B, std::nullopt_t>) {
    return join_choices<A, B>();
  } else if constexpr (Number<T> && Number<U> && (is_complex<T> || is_complex<U>)) {
    using Part = join_t<real_t<A>, real_t<B>>;
    using Whole = std::complex<std::conditional_t<std::same_as<unwrap_t<Part>, double>, double, float>>;
    return std::type_identity<std::conditional_t<is_expr<Part>, Expr<Whole>, Whole>>{};
  } else if constexpr (Primitive<A> && Primitive<B> && (Narrow<A> || Narrow<B>)) {
    using Wide = std::common_type_t<std::conditional_t<Narrow<A>, float, A>, std::conditional_t<Narrow<B>, float, B>>;
    return std::type_identity<std::conditional_t<!Floating<A>, B, std::conditional_t<Floating<B>, Wide, A>>>{};
  } else if constexpr (Primitive<A> && Primitive<B>) {
    return std::type_identity<std::common_type_t<A, B>>{};
  } else if constexpr (Primitive<T> && Primitive<U>) {
    // If neither widens, the conversion to the first says so.
    constexpr bool second = Primitive<A> || (is_expr<B> && widens(type_of<T>, type_of<U>));
    return std::type_identity<std::conditional_t<second, B, A>>{};
  } else if constexpr (UserStruct<T> || UserStruct<U>) {
    return std::type_identity<std::conditional_t<UserStruct<T>, A, B>>{};
  } else if constexpr (has_parts_of<T, U>()) {
    return join_parts<A, B>(std::make_index_sequence<Parts<T>::count>{});
  } else {
    return std::type_identity<A>{};
  }
}

template <class X, class... Rest>
struct Common {
  using type = X;
};
template <class A, class B, class... Rest>
struct Common<A, B, Rest...> : Common<join_t<A, B>, Rest...> {};

/// An operand as scalar code sees it.
template <class X>
using scalar_t = std::conditional_t<ArrayLike<X>, Expr<unwrap_t<X>>, X>;

/// The element type that operands are converted to before they meet.
template <class... Xs>
using common_t = element_t<typename Common<scalar_t<Xs>...>::type>;

}  // namespace keel::detail
