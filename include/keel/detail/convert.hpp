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
#include "keel/detail/operations.hpp"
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

// What leads to a static_assert returns `auto`, here and elsewhere. The compiler then looks into it at once, so errors
// come in the order of the user's lines, and clang shows those lines.

/// A host number or an Expr as a value of the primitive type `T`.
template <Primitive T, class X>
auto convert(const X& x, Location source, OutOfRange rule = OutOfRange::refuse) {
  using From = unwrap_t<X>;
  if constexpr (Enumeration<From>) {
    static_assert(never<X>, "keel: an enumeration mixes only with its own type; convert with keel::cast<T>(x)");
    return Value{};
  } else if constexpr (Choice<From>) {
    static_assert(never<X>, "keel: an optional or variant is no number; take out its value with keel::match");
    return Value{};
  } else if constexpr (!Primitive<From> || ArrayLike<X>) {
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
    return Parts<T>::count == Parts<From>::count &&
           (std::same_as<T, From> || !DeclaredStruct<From> || (StateStruct<From> && is_std_tuple<T>));
  } else {
    return false;
  }
}

template <class T, class X>
constexpr std::size_t find_alternative();

/// Whether `append` takes an `X` for an element `T`.
template <class T, class X>
constexpr bool converts() {
  using From = unwrap_t<X>;
  if constexpr (std::same_as<T, element_t<X>>) {
    return true;
  } else if constexpr (Primitive<T> && Primitive<From>) {
    if (is_expr<X>) return widens(type_of<From>, type_of<T>);
    return !std::same_as<From, bool> && !std::same_as<T, bool> && (Floating<T> || !Floating<From>);
  } else if constexpr (is_complex<T> && Primitive<From>) {
    return converts<real_t<T>, X>();
  } else if constexpr (is_std_optional<T>) {
    using Item = typename T::value_type;
    return std::same_as<X, std::nullopt_t> || converts<Item, X>() || converts<Item, contents_t<X>>();
  } else if constexpr (Choice<T>) {
    return find_alternative<T, X>() < alternative_count<T>;
  } else if constexpr (has_parts_of<T, From>()) {
    bool all = true;
    for_each_index<Parts<T>::count>([&](auto k) { all = all && converts<part_t<T, k>, part_operand_t<X, k>>(); });
    return all;
  } else {
    return false;
  }
}

/// The alternative of a variant that an `X` makes: the one of its type, else the one of its kind (integer or floating)
/// that it converts to, else the one that it converts to at all. If there is not exactly one, their number.
template <class T, class X>
constexpr std::size_t find_alternative() {
  std::size_t found = alternative_count<T>;
  int best = 0;
  for_each_index<alternative_count<T>>([&](auto k) {
    using Item = alternative_t<T, k>;
    const bool is_of_its_kind = Primitive<Item> && Floating<Item> == Floating<unwrap_t<X>>;
    const int fit = std::same_as<Item, element_t<X>> ? 3 : !converts<Item, X>() ? 0 : is_of_its_kind ? 2 : 1;
    if (fit >= best) found = fit > best ? k : alternative_count<T>;
    best = fit > best ? fit : best;
  });
  return found;
}

template <class T, class X>
auto append(Values& out, const X& x, Location source, OutOfRange rule = OutOfRange::refuse);

/// Appends the fields of the choice `T` that holds `x` as its alternative `K`.
template <class T, std::size_t K, class X>
auto append_alternative(Values& out, const X& x, Location source, OutOfRange rule) {
  Values fields{convert<tag_t<T>>(static_cast<tag_t<T>>(K), source)};
  const auto add_zeros_up_to = [&](std::size_t end) {
    constexpr std::uint64_t zero = 0;
    while (fields.size() < end) fields.push_back(constant(field_types<T>[fields.size()], &zero));
  };
  add_zeros_up_to(alternative_offset<T, K>);
  if constexpr (!Empty<alternative_t<T, K>>) detail::append<alternative_t<T, K>>(fields, x, source, rule);
  add_zeros_up_to(field_count<T>);
  fields = spread(std::move(fields), source);
  out.insert(out.end(), fields.begin(), fields.end());
}

template <class T, class X>
auto append_choice(Values& out, const X& x, Location source, OutOfRange rule) {
  using From = element_t<X>;
  constexpr bool is_alike =
      is_std_optional<T> == is_std_optional<From> && alternative_count<T> == alternative_count<From>;
  if constexpr (is_std_optional<T> && std::same_as<X, std::nullopt_t>) {
    append_alternative<T, 0>(out, x, source, rule);
  } else if constexpr (is_std_optional<T> && (!is_alike || std::same_as<From, contents_t<T>>)) {
    append_alternative<T, 1>(out, x, source, rule);
  } else if constexpr (is_std_optional<T> && is_expr<X>) {
    out.push_back(Access::values(x)[0]);
    detail::append<contents_t<T>>(out, alternative_of<1>(x), source, rule);
  } else if constexpr (!is_std_optional<T> && find_alternative<T, X>() < alternative_count<T>) {
    append_alternative<T, find_alternative<T, X>()>(out, x, source, rule);
  } else if constexpr (is_alike && !is_expr<X>) {
    for_each_index<alternative_count<T>>([&](auto k) {
      if (k == Alternatives<X>::index(x))
        append_alternative<T, k>(out, Alternatives<X>::template get<k>(x), source, rule);
    });
  } else {
    static_assert(never<X>,
                  "keel: this value fits no alternative of the variant, or several; give it the type of exactly one");
  }
}

/// Appends the fields of `x`, converted to the element type `T`.
template <class T, class X>
auto append(Values& out, const X& x, Location source, OutOfRange rule) {
  if constexpr (Primitive<T>) {
    out.push_back(convert<T>(x, source, rule));
  } else if constexpr (is_complex<T> && Primitive<unwrap_t<X>>) {
    out.insert(out.end(), {convert<real_t<T>>(x, source, rule), convert<real_t<T>>(0, source)});
  } else if constexpr (std::same_as<X, Expr<T>> && !UserStruct<T>) {
    out.insert(out.end(), Access::values(x).begin(), Access::values(x).end());
  } else if constexpr (Enumeration<T> && std::same_as<X, T>) {
    out.push_back(constant(field_types<T>[0], &x));
  } else if constexpr (Enumeration<T>) {
    static_assert(never<X>, "keel: an enumeration mixes only with its own type; convert with keel::cast<T>(x)");
  } else if constexpr (Choice<T> && !ArrayLike<X>) {
    append_choice<T>(out, x, source, rule);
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

}  // namespace detail
}  // namespace keel
