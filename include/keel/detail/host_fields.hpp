// Between a host element and its primitive fields.
#pragma once

#include <cstddef>
#include <type_traits>

#include "keel/detail/element.hpp"

namespace keel::detail {

/// Calls `f` on each primitive field of `element`, in order.
template <class T, class F>
void for_each_field(const T& element, const F& f) {
  if constexpr (Primitive<T>) {
    f(element);
  } else if constexpr (Enumeration<T>) {
    f(static_cast<std::underlying_type_t<T>>(element));
  } else if constexpr (Choice<T>) {
    const std::size_t held = Alternatives<T>::index(element);
    f(static_cast<tag_t<T>>(held));
    for_each_index<alternative_count<T>>([&](auto k) {
      if constexpr (!Empty<alternative_t<T, k>>) {
        if (k == held) return detail::for_each_field(Alternatives<T>::template get<k>(element), f);
        detail::for_each_field(alternative_t<T, k>{}, [&]<class Field>(const Field&) { f(Field{}); });
      }
    });
  } else if constexpr (is_std_array<T>) {
    for (const auto& item : element) detail::for_each_field(item, f);
  } else {
    for_each_index<Parts<T>::count>([&](auto k) { detail::for_each_field(Parts<T>::template get<k>(element), f); });
  }
}

/// Sets `element` from its primitive fields, which `read(field)` fills in order. A tag that is too large stands for the
/// last alternative, as it does in `match`.
template <class T, class F>
void fill_fields(T& element, const F& read) {
  if constexpr (Primitive<T>) {
    read(element);
  } else if constexpr (Enumeration<T>) {
    std::underlying_type_t<T> number{};
    read(number);
    element = static_cast<T>(number);
  } else if constexpr (Choice<T>) {
    tag_t<T> tag{};
    read(tag);
    const std::size_t held = tag;
    for_each_index<alternative_count<T>>([&](auto k) {
      alternative_t<T, k> item{};
      if constexpr (!Empty<alternative_t<T, k>>) detail::fill_fields(item, read);
      if (k <= held) element = Alternatives<T>::template make<k>(item);
    });
  } else if constexpr (is_std_array<T>) {
    for (auto& item : element) detail::fill_fields(item, read);
  } else {
    for_each_index<Parts<T>::count>([&](auto k) { detail::fill_fields(Parts<T>::template get<k>(element), read); });
  }
}

}  // namespace keel::detail
