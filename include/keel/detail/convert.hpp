// Between what a user writes (Exprs, host numbers, tuples of both) and lists of untyped values.
//
// The language's rules on implicit conversion live here, each with the message that a user sees on breaking it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/detail/element.hpp"
#include "keel/detail/value.hpp"

namespace keel {

template <class T>
class Expr;
template <class T, std::size_t R = 1>
class ArrayExpr;
template <class T, std::size_t R = 1>
class Array;

namespace detail {

template <class X>
inline constexpr bool is_expr = false;
template <class T>
inline constexpr bool is_expr<Expr<T>> = true;

template <class X>
inline constexpr bool is_array = false;
template <class T, std::size_t R>
inline constexpr bool is_array<Array<T, R>> = true;
template <class T, std::size_t R>
inline constexpr bool is_array<ArrayExpr<T, R>> = true;

template <class X>
concept ArrayLike = is_array<X>;

/// What can stand for one element: an Expr, a host value, or a tuple, pair or array of those.
template <class X>
concept ScalarLike = is_expr<X> || Primitive<X> || Compound<X>;

template <class X>
concept Operand = ScalarLike<X> || ArrayLike<X>;

template <class X>
struct Unwrap {
  using type = X;
};
template <class T>
struct Unwrap<Expr<T>> {
  using type = T;
};
template <class T, std::size_t R>
struct Unwrap<ArrayExpr<T, R>> {
  using type = T;
};
template <class T, std::size_t R>
struct Unwrap<Array<T, R>> {
  using type = T;
};

template <class X>
using unwrap_t = typename Unwrap<X>::type;

/// The element type of an operand: `std::tuple<Expr<float>, int>` gives `std::tuple<float, int>`.
template <class X>
using element_t = change_fields_t<std::remove_cvref_t<X>, unwrap_t>;

template <class X>
struct Real {
  using type = X;
};

/// The type of the parts of a complex number or its Expr. Any other type as it is.
template <class X>
using real_t = typename Real<X>::type;

template <class T>
struct Real<std::complex<T>> {
  using type = T;
};

template <class T>
struct Real<Expr<T>> {
  using type = Expr<real_t<T>>;
};

template <class X>
inline constexpr std::size_t rank_of = 0;
template <class T, std::size_t R>
inline constexpr std::size_t rank_of<Array<T, R>> = R;
template <class T, std::size_t R>
inline constexpr std::size_t rank_of<ArrayExpr<T, R>> = R;

template <class X>
concept IntegerLike = HostInteger<X> || (is_expr<X> && HostInteger<unwrap_t<X>>);

/// The way to the values inside the public types, and to their private constructors.
struct Access {
  template <class X>
  static auto& values(X& x) {
    return x.values_;
  }

  template <class X>
  static X make(Fields values) {
    return X(Access{}, values);
  }

  template <class X, class... Parts>
  static X construct(Parts... parts) {
    return X(Access{}, std::move(parts)...);
  }
};

template <class T>
Expr<T> make_expr(Fields values) {
  return Access::make<Expr<T>>(values);
}

/// The `X` (an Expr or an array) that the front of `values` holds. Moves past it.
template <class X>
X take(Fields& values) {
  constexpr std::size_t count = field_count<unwrap_t<X>>;
  const Fields front = values.first(count);
  values = values.subspan(count);
  return Access::make<X>(front);
}

template <ArrayLike A>
Fields fields_of(const A& array) {
  return Access::values(array);
}

template <std::size_t K, class X>
decltype(auto) part_of(const X& x) {
  using T = unwrap_t<X>;
  if constexpr (is_expr<X> && !UserStruct<T>) {
    return make_expr<part_t<T, K>>(Fields(Access::values(x)).subspan(field_offset<T, K>, field_count<part_t<T, K>>));
  } else {
    return Parts<T>::template get<K>(x);
  }
}

// What leads to a static_assert returns `auto`, here and elsewhere. The compiler then looks into it at once, so errors
// come in the order of the user's lines, and clang shows those lines.

/// A host number or an Expr as a value of the primitive type `T`.
template <Primitive T, class X>
auto convert(const X& x, Location source, OutOfRange rule = OutOfRange::refuse) {
  using From = unwrap_t<X>;
  if constexpr (!Primitive<From> || ArrayLike<X>) {
    static_assert(never<X>, "keel: a single number is needed here, not an array or a compound element");
    return Value{};
  } else if constexpr (is_expr<X>) {
    static_assert(widens(type_of<From>, type_of<T>),
                  "keel: an Expr converts by itself only to a wider type of its kind; write keel::cast<T>(x)");
    return detail::cast(type_of<T>, Access::values(x)[0], source);
  } else if constexpr (std::same_as<X, T>) {
    return detail::constant(type_of<T>, &x);
  } else {
    static_assert(!std::same_as<X, bool> && !std::same_as<T, bool>,
                  "keel: bool does not mix with numbers; write keel::cast<T>(x) or compare");
    static_assert(
        Floating<T> || !Floating<X>,
        "keel: a floating number cannot stand beside an integer Expr; convert the Expr with keel::cast<T>(x)");
    using Wide =
        std::conditional_t<Floating<X>, double, std::conditional_t<std::is_signed_v<X>, std::int64_t, std::uint64_t>>;
    return detail::number(type_of<T>, static_cast<Wide>(x), source, rule);
  }
}

template <class T, class From>
constexpr bool has_parts_of() {
  if constexpr (Compound<T> && Compound<From>) {
    return Parts<T>::count == Parts<From>::count && (std::same_as<T, From> || !UserStruct<From>);
  } else {
    return false;
  }
}

/// Appends the fields of `x`, converted to the element type `T`.
template <class T, class X>
auto append(Values& out, const X& x, Location source, OutOfRange rule = OutOfRange::refuse) {
  if constexpr (Primitive<T>) {
    out.push_back(convert<T>(x, source, rule));
  } else if constexpr (is_complex<T> && Primitive<unwrap_t<X>>) {
    out.insert(out.end(), {convert<real_t<T>>(x, source, rule), convert<real_t<T>>(0, source)});
  } else if constexpr (std::same_as<X, Expr<T>> && !UserStruct<T>) {
    out.insert(out.end(), Access::values(x).begin(), Access::values(x).end());
  } else if constexpr (ArrayLike<X> || !has_parts_of<T, unwrap_t<X>>()) {
    static_assert(never<X>, "keel: this value does not have the parts of the element that is needed here");
  } else if constexpr (is_std_array<T> && is_std_array<X>) {
    for (const auto& item : x) detail::append<typename T::value_type>(out, item, source, rule);
  } else {
    for_each_index<Parts<T>::count>([&](auto k) { detail::append<part_t<T, k>>(out, part_of<k>(x), source, rule); });
  }
}

template <class T, class X>
auto to_values(const X& x, Location source, OutOfRange rule = OutOfRange::refuse) {
  Values values;
  detail::append<T>(values, x, source, rule);
  return values;
}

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
auto join() {
  using T = unwrap_t<A>;
  using U = unwrap_t<B>;
  if constexpr (std::same_as<T, U>) {
    return std::type_identity<std::conditional_t<is_expr<A>, A, B>>{};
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

}  // namespace detail
}  // namespace keel
