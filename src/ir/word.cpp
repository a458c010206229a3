#include "ir/word.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

namespace keel::detail::ir {
namespace {

template <class To, class From>
Word cast_value(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return Word{0};
    if (value <= static_cast<From>(Limits::min())) return to_word(Limits::min());
    if (value >= static_cast<From>(Limits::max())) return to_word(Limits::max());
  }
  if constexpr (std::is_integral_v<From> && sizeof(From) == 8 && Narrow<To>) {
    // The way is through a double, which must not round first. So what it has no room for becomes one odd bit.
    const bool is_long = std::abs(static_cast<double>(value)) >= 0x1p53;
    return to_word(To(is_long && value % 2048 != 0 ? (value & ~From{2047}) | 2048 : value));
  }
  return to_word(static_cast<To>(value));
}

}  // namespace

std::string_view name_of(Type type) {
  static constexpr std::array names{"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                                    "u32",  "u64", "f16", "bf16", "f32", "f64"};
  return names.at(static_cast<std::size_t>(type));
}

std::string to_string(Type type, Word word) {
  return visit_type(type, [&]<class T>(T) { return fmt::format("{}", standard(from_word<T>(word))); });
}

Word cast_word(Type from, Type to, Word word) {
  return visit_type(from, [&]<class Stored>(Stored) {
    return visit_type(to, [&]<class To>(To) { return cast_value<To>(standard(from_word<Stored>(word))); });
  });
}

Word bit_cast_word(Type to, Word word) {
  return visit_type(to, [&]<class T>(T) { return to_word(from_word<T>(word)); });
}

Word lowest(Type type) {
  return visit_type(type, []<class T>(T) {
    using Limits = std::numeric_limits<T>;
    return to_word(Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::min());
  });
}

Word highest(Type type) {
  return visit_type(type, []<class T>(T) {
    using Limits = std::numeric_limits<T>;
    return to_word(Limits::has_infinity ? Limits::infinity() : Limits::max());
  });
}

}  // namespace keel::detail::ir
