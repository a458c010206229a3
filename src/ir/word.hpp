// A value of any primitive type in 64 bits: an integer extended by its sign, or the bits of a floating number.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "keel/detail/element.hpp"
#include "keel/detail/op.hpp"

namespace keel::detail::ir {

using Word = std::uint64_t;

template <class T>
constexpr Word to_word(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<Word>(value);
  } else if constexpr (Narrow<T>) {
    return value.bits();
  } else {
    return static_cast<Word>(value);
  }
}

template <class T>
constexpr T from_word(Word word) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(word));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(word);
  } else if constexpr (Narrow<T>) {
    return T::from_bits(static_cast<unsigned>(word));
  } else {
    return static_cast<T>(word);
  }
}

/// A value in a type that the standard library and fmt know.
template <class T>
constexpr auto standard(T value) {
  return static_cast<std::conditional_t<Narrow<T>, float, T>>(value);
}

/// Calls `f` with a zero of the C++ type that `type` names.
template <class F>
auto visit_type(Type type, const F& f) {
  switch (type) {
    case Type::boolean: return f(bool{});
    case Type::i8: return f(std::int8_t{});
    case Type::i16: return f(std::int16_t{});
    case Type::i32: return f(std::int32_t{});
    case Type::i64: return f(std::int64_t{});
    case Type::u8: return f(std::uint8_t{});
    case Type::u16: return f(std::uint16_t{});
    case Type::u32: return f(std::uint32_t{});
    case Type::u64: return f(std::uint64_t{});
    case Type::f16: return f(half{});
    case Type::bf16: return f(bfloat16{});
    case Type::f32: return f(float{});
    default: return f(double{});
  }
}

inline Word load_word(Type type, const void* data, std::int64_t index = 0) {
  return visit_type(type, [&](auto value) {
    std::memcpy(&value, static_cast<const char*>(data) + index * size_of(type), sizeof value);
    return to_word(value);
  });
}

inline void store_word(Type type, void* data, std::int64_t index, Word word) {
  visit_type(type, [&]<class T>(T) {
    const T value = from_word<T>(word);
    std::memcpy(static_cast<char*>(data) + index * size_of(type), &value, sizeof value);
  });
}

/// `i32`, `f64` and so on. Kernels name their types the same way.
std::string_view name_of(Type type);

/// The shortest text that reads back as the same value.
std::string to_string(Type type, Word word);

/// The language's `cast` and `bit_cast`.
Word cast_word(Type from, Type to, Word word);
Word bit_cast_word(Type to, Word word);

/// The least and the greatest value of a type; infinities for a floating one.
Word lowest(Type type);
Word highest(Type type);

}  // namespace keel::detail::ir
