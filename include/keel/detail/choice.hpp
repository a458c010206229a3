// Choices: `std::optional` and `std::variant`, seen alike as a tag and a list of alternatives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace keel::detail {

template <class T>
inline constexpr bool is_std_optional = false;
template <class T>
inline constexpr bool is_std_optional<std::optional<T>> = true;

/// A tag is one byte.
inline constexpr std::size_t max_alternatives = 256;

/// For a type that holds one of a `List` of alternatives: the `Tag` that says which, and access to a host value.
template <class T>
struct Alternatives;

template <class T>
struct Alternatives<std::optional<T>> {
  using Tag = bool;
  using List = std::tuple<std::monostate, T>;
  static constexpr std::size_t index(const std::optional<T>& choice) { return choice.has_value() ? 1 : 0; }

  template <std::size_t K>
  static constexpr auto get(const std::optional<T>& choice) {
    if constexpr (K == 0) {
      return std::monostate{};
    } else {
      return *choice;
    }
  }

  template <std::size_t K>
  static constexpr std::optional<T> make(const std::tuple_element_t<K, List>& item) {
    if constexpr (K == 0) {
      return std::nullopt;
    } else {
      return std::optional<T>(std::in_place, item);
    }
  }
};

template <class... Ts>
struct Alternatives<std::variant<Ts...>> {
  static_assert(sizeof...(Ts) <= max_alternatives, "keel: a std::variant has at most 256 alternatives");
  using Tag = std::uint8_t;
  using List = std::tuple<Ts...>;
  static constexpr std::size_t index(const std::variant<Ts...>& choice) { return choice.index(); }

  template <std::size_t K>
  static constexpr auto get(const std::variant<Ts...>& choice) {
    return std::get<K>(choice);
  }

  template <std::size_t K>
  static constexpr std::variant<Ts...> make(const std::tuple_element_t<K, List>& item) {
    return std::variant<Ts...>(std::in_place_index<K>, item);
  }
};

/// A `std::optional` or `std::variant`. Its fields are the tag and then those of every alternative. The fields of the
/// alternatives that it does not hold are zero, so two that are equal have equal fields.
template <class T>
concept Choice = requires { typename Alternatives<T>::Tag; };

template <class T>
using tag_t = typename Alternatives<T>::Tag;

template <class T>
inline constexpr std::size_t alternative_count = 0;
template <Choice T>
inline constexpr std::size_t alternative_count<T> = std::tuple_size_v<typename Alternatives<T>::List>;

template <class T, std::size_t K>
using alternative_t = std::tuple_element_t<K, typename Alternatives<T>::List>;

/// An alternative with no fields, such as `std::monostate`.
template <class T>
concept Empty = std::is_empty_v<T>;

}  // namespace keel::detail
