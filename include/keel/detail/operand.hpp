// Operands: what a user may write for a scalar or an array, its element type, and the way to its values and parts.
#pragma once

#include <complex>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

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

/// What can stand for one element: an Expr, a host value, or a compound or choice of those.
template <class X>
concept ScalarLike = is_expr<X> || Primitive<X> || Compound<X> || Enumeration<X> || Choice<X> ||
                     std::same_as<X, std::nullopt_t> || std::same_as<X, std::monostate>;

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

template <class X>
struct FieldElement : Unwrap<X> {};

template <class X>
using field_element_t = typename FieldElement<X>::type;

/// The element type of an operand: `std::tuple<Expr<float>, int>` gives `std::tuple<float, int>`.
template <class X>
using element_t = change_fields_t<std::remove_cvref_t<X>, field_element_t>;

template <class X>
struct FieldElement<std::optional<X>> {
  using type = std::optional<element_t<X>>;
};

template <class... Xs>
struct FieldElement<std::variant<Xs...>> {
  using type = std::variant<element_t<Xs>...>;
};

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

template <class X, std::size_t K>
using part_operand_t = std::remove_cvref_t<decltype(part_of<K>(std::declval<X>()))>;

/// Alternative `K` of a choice, whether or not the choice holds it.
template <std::size_t K, Choice T>
Expr<alternative_t<T, K>> alternative_of(const Expr<T>& x) {
  using Item = alternative_t<T, K>;
  return make_expr<Item>(Fields(Access::values(x)).subspan(alternative_offset<T, K>, field_count<Item>));
}

/// The operand inside an optional or its Expr. Any other operand as it is.
template <class X>
struct Contents {
  using type = X;
};
template <class X>
struct Contents<std::optional<X>> {
  using type = X;
};
template <class T>
struct Contents<Expr<std::optional<T>>> {
  using type = Expr<T>;
};

template <class X>
using contents_t = typename Contents<X>::type;

}  // namespace detail
}  // namespace keel
