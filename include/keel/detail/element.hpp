// Which C++ types are elements, and how a compound one divides into parts and primitive fields.
#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/detail/choice.hpp"
#include "keel/detail/op.hpp"
#include "keel/half.hpp"

namespace keel::detail {

template <class...>
inline constexpr bool never = false;

template <class T>
concept Narrow = std::same_as<T, half> || std::same_as<T, bfloat16>;

template <class T>
concept Floating = Narrow<T> || std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Primitive = (std::is_integral_v<T> && sizeof(T) <= 8) || Floating<T>;

template <class T>
inline constexpr bool is_complex = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class T>
concept Number = Primitive<T> || is_complex<T>;

template <class T>
concept HostInteger = std::is_integral_v<T> && !std::same_as<T, bool>;

/// It is stored as its underlying integer.
template <class T>
concept Enumeration = std::is_enum_v<T>;

/// An element that is one field, so that `<` orders it.
template <class T>
concept Ordered = Primitive<T> || Enumeration<T>;

template <Primitive T>
inline constexpr Type type_of = [] {
  if (std::same_as<T, bool>) return Type::boolean;
  if (Narrow<T>) return std::same_as<T, half> ? Type::f16 : Type::bf16;
  if (Floating<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  const int width = sizeof(T) == 8 ? 3 : static_cast<int>(sizeof(T)) / 2;
  return static_cast<Type>(static_cast<int>(std::is_signed_v<T> ? Type::i8 : Type::u8) + width);
}();

/// Specialised by KEEL_STRUCT and KEEL_STATE, with `names` and `tie`. KEEL_STRUCT adds `Members`, an Expr for each
/// field.
template <class T>
struct Struct;

template <class T>
concept DeclaredStruct = requires { Struct<T>::names; };

template <class T>
concept UserStruct = DeclaredStruct<T> && requires { typename Struct<T>::Members; };

template <class T>
concept StateStruct = DeclaredStruct<T> && !UserStruct<T>;

/// For a compound type: the `count` of its parts, the type of `Part<K>`, and `get<K>` of a host value.
template <class T>
struct Parts;

template <class T>
struct TupleParts {
  static constexpr std::size_t count = std::tuple_size_v<T>;
  template <std::size_t K>
  using Part = std::remove_cvref_t<std::tuple_element_t<K, T>>;
  template <std::size_t K, class Self>
  static constexpr auto& get(Self& value) {
    return std::get<K>(value);
  }
};

template <class... Ts>
struct Parts<std::tuple<Ts...>> : TupleParts<std::tuple<Ts...>> {};

template <class A, class B>
struct Parts<std::pair<A, B>> : TupleParts<std::pair<A, B>> {};

template <class T, std::size_t N>
struct Parts<std::array<T, N>> : TupleParts<std::array<T, N>> {};

template <class T>
  requires is_complex<std::complex<T>>
struct Parts<std::complex<T>> : TupleParts<std::array<T, 2>> {
  // The standard promises this layout, and has no other way to a reference.
  template <std::size_t K, class Self>
  static auto& get(Self& value) {
    return reinterpret_cast<std::conditional_t<std::is_const_v<Self>, const T, T>*>(&value)[K];
  }
};

template <DeclaredStruct T>
struct Parts<T> : TupleParts<decltype(Struct<T>::tie(std::declval<T&>()))> {
  template <std::size_t K, class Self>
  static constexpr auto& get(Self& value) {
    return std::get<K>(Struct<T>::tie(value));
  }
};

template <class T>
concept Compound = requires { Parts<T>::count; };

template <class T>
inline constexpr std::size_t part_count = 0;
template <Compound T>
inline constexpr std::size_t part_count<T> = Parts<T>::count;

template <class T, std::size_t K>
using part_t = typename Parts<T>::template Part<K>;

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t N>
inline constexpr bool is_std_array<std::array<T, N>> = true;

template <class T>
inline constexpr bool is_std_tuple = false;
template <class... Ts>
inline constexpr bool is_std_tuple<std::tuple<Ts...>> = true;

/// Calls `f(k)` for each `k` below `N`, as a compile-time constant.
template <std::size_t N, class F>
constexpr auto for_each_index(const F& f) {
  [&]<std::size_t... K>(std::index_sequence<K...>) {
    (f(std::integral_constant<std::size_t, K>{}), ...);
  }(std::make_index_sequence<N>{});
}

template <class T>
constexpr std::size_t count_fields() {
  if constexpr (Primitive<T> || Enumeration<T>) {
    return 1;
  } else if constexpr (Choice<T>) {
    std::size_t count = 1;
    for_each_index<alternative_count<T>>([&](auto k) {
      if constexpr (!Empty<alternative_t<T, k>>) count += count_fields<alternative_t<T, k>>();
    });
    return count;
  } else if constexpr (std::same_as<T, std::nullopt_t>) {
    static_assert(never<T>, "keel: std::nullopt alone has no type; write Expr<std::optional<T>>(std::nullopt)");
    return 1;
  } else if constexpr (is_std_array<T>) {
    return Parts<T>::count * count_fields<typename T::value_type>();
  } else if constexpr (Compound<T>) {
    std::size_t count = 0;
    for_each_index<Parts<T>::count>([&](auto k) { count += count_fields<part_t<T, k>>(); });
    return count;
  } else {
    static_assert(never<T>,
                  "keel: an element is a number, a bool, an enumeration, or a tuple, pair, array, optional, variant or "
                  "struct of them; declare a struct with KEEL_STRUCT");
    return 1;
  }
}

template <class T>
inline constexpr std::size_t field_count = count_fields<T>();

/// Each field is a buffer, and a kernel can take only so many.
inline constexpr std::size_t max_fields = 200;

template <class T>
constexpr void write_field_types(Type*& out) {
  if constexpr (Primitive<T>) {
    *out++ = type_of<T>;
  } else if constexpr (Enumeration<T>) {
    *out++ = type_of<std::underlying_type_t<T>>;
  } else if constexpr (Choice<T>) {
    *out++ = type_of<tag_t<T>>;
    for_each_index<alternative_count<T>>([&](auto k) {
      if constexpr (!Empty<alternative_t<T, k>>) write_field_types<alternative_t<T, k>>(out);
    });
  } else if constexpr (is_std_array<T>) {
    for (std::size_t k = 0; k < Parts<T>::count; ++k) write_field_types<typename T::value_type>(out);
  } else {
    for_each_index<Parts<T>::count>([&](auto k) { write_field_types<part_t<T, k>>(out); });
  }
}

template <class T>
inline constexpr auto field_types = [] {
  std::array<Type, field_count<T>> types{};
  Type* out = types.data();
  write_field_types<T>(out);
  return types;
}();

/// The number of fields that come before part `K`.
template <class T, std::size_t K>
inline constexpr std::size_t field_offset = [] {
  std::size_t offset = 0;
  for_each_index<K>([&](auto k) { offset += field_count<part_t<T, k>>; });
  return offset;
}();

/// The number of fields of a choice that come before those of alternative `K`.
template <class T, std::size_t K>
inline constexpr std::size_t alternative_offset = [] {
  std::size_t offset = 1;
  for_each_index<K>([&](auto k) {
    if constexpr (!Empty<alternative_t<T, k>>) offset += field_count<alternative_t<T, k>>;
  });
  return offset;
}();

/// `T` with each number, enumeration or choice `P` replaced by `Change<P>`. A struct that would change becomes a tuple.
template <class T, template <class> class Change>
struct ChangeFields {
  using type = Change<T>;
};

template <class T, template <class> class Change>
using change_fields_t = typename ChangeFields<T, Change>::type;

template <class... Ts, template <class> class Change>
struct ChangeFields<std::tuple<Ts...>, Change> {
  using type = std::tuple<change_fields_t<std::remove_cvref_t<Ts>, Change>...>;
};

template <class A, class B, template <class> class Change>
struct ChangeFields<std::pair<A, B>, Change> {
  using type = std::pair<change_fields_t<A, Change>, change_fields_t<B, Change>>;
};

template <class T, std::size_t N, template <class> class Change>
struct ChangeFields<std::array<T, N>, Change> {
  using type = std::array<change_fields_t<T, Change>, N>;
};

template <DeclaredStruct T, template <class> class Change>
struct ChangeFields<T, Change> {
  using Tied = decltype(Struct<T>::tie(std::declval<T&>()));
  using Changed = change_fields_t<Tied, Change>;
  using type = std::conditional_t<std::same_as<Changed, change_fields_t<Tied, std::type_identity_t>>, T, Changed>;
};

}  // namespace keel::detail
