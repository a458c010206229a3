// Between what a user writes (Exprs, host numbers, tuples of both) and lists of untyped values.
//
// The language's rules on implicit conversion live here, each with the message that a user sees on breaking it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "keel/detail/operand.hpp"
#include "keel/detail/operations.hpp"
#include "keel/detail/value.hpp"

namespace keel::detail {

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
    const Values parts = spread({convert<real_t<T>>(x, source, rule), convert<real_t<T>>(0, source)}, source);
    out.insert(out.end(), parts.begin(), parts.end());
  } else if constexpr (std::same_as<X, Expr<T>> && !UserStruct<T>) {
    out.insert(out.end(), Access::values(x).begin(), Access::values(x).end());
  } else if constexpr (Enumeration<T> && std::same_as<X, T>) {
    out.push_back(constant(field_types<T>[0], &x));
  } else if constexpr (Enumeration<T>) {
    static_assert(never<X>, "keel: an enumeration mixes only with its own type; convert with keel::cast<T>(x)");
  } else if constexpr (Choice<T> && !ArrayLike<X>) {
    append_choice<T>(out, x, source, rule);
  } else if constexpr (std::same_as<T, std::nullopt_t>) {
    static_assert(never<X>, "keel: std::nullopt alone has no type; write Expr<std::optional<T>>(std::nullopt)");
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

}  // namespace keel::detail
