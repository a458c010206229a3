// One literal of Futhark's text format: `true`, `-10i32`, `1_000`, `0x1f`, `0b101`, `0.5f32`, `0x1.8p1`, `f32.nan`.
//
// A literal is first a value of its own type, which is its suffix or else the type asked for, and is then converted.
// So `0.1f32` read as a double is the float nearest 0.1, just as it would be from a binary file.
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "io/futhark.hpp"

namespace keel::detail::futhark {
namespace {

struct Literal {
  std::string_view word;
  std::size_t position;
  bool negative = false;
  int base = 10;
  std::string digits{};  // With no sign, prefix, suffix or underscores.
  std::optional<Type> suffix{};

  [[noreturn]] void fail(std::string_view cause) const {
    throw Fault{position, fmt::format("{} {}", quote(word), cause)};
  }
  [[noreturn]] void fail_to_fit(Type type) const { fail(fmt::format("does not fit in {}", ir::name_of(type))); }
};

/// Takes the type off the end of `text`. Without an exponent, the `f32` of `0x1f32` is three digits.
std::optional<Type> take_suffix(std::string_view& text, int base) {
  const bool f_is_digit = base == 16 && text.find_first_of("pP") == std::string_view::npos;
  const std::size_t start = text.find_last_of(f_is_digit ? "iu" : "iuf");
  if (start == std::string_view::npos) return std::nullopt;
  const auto suffix = type_named(text.substr(start));
  if (suffix) text = text.substr(0, start);
  return suffix;
}

Literal split(std::string_view word, std::size_t position) {
  Literal literal{.word = word, .position = position, .negative = word.starts_with('-')};
  std::string_view text = word.substr(literal.negative || word.starts_with('+') ? 1 : 0);
  if (text.ends_with(".nan") || text.ends_with(".inf")) {
    literal.digits = text.substr(text.size() - 3);
    literal.suffix = type_named(text.substr(0, text.size() - 4));
    if (!literal.suffix) literal.fail("is not a number");
    return literal;
  }
  if (text.starts_with("0x") || text.starts_with("0X")) literal.base = 16;
  if (text.starts_with("0b") || text.starts_with("0B")) literal.base = 2;
  if (literal.base != 10) text.remove_prefix(2);
  literal.suffix = take_suffix(text, literal.base);
  if (text.starts_with('-') || text.starts_with('_')) literal.fail("is not a number");
  for (const char c : text) {
    const bool is_fortran_exponent = literal.base == 10 && (c == 'd' || c == 'D');
    if (c != '_') literal.digits += is_fortran_exponent ? 'e' : c;
  }
  return literal;
}

/// As `std::from_chars`, but all of the digits must belong to the number.
template <class T, class Format>
std::errc parse(const Literal& literal, T& value, Format format) {
  const char* last = literal.digits.data() + literal.digits.size();
  const auto [end, error] = std::from_chars(literal.digits.data(), last, value, format);
  return end == last ? error : std::errc::invalid_argument;
}

void push_integer(LoadedArray& array, const Literal& literal, Type type) {
  std::uint64_t magnitude = 0;
  const std::errc error = parse(literal, magnitude, literal.base);
  if (error == std::errc::invalid_argument) literal.fail("is not an integer");

  std::uint64_t largest = std::numeric_limits<std::uint64_t>::max() >> (64 - 8 * size_of(type));
  if (is_signed(type)) {
    largest = largest / 2 + (literal.negative ? 1 : 0);
  } else if (literal.negative) {
    largest = 0;
  }
  if (error != std::errc{} || magnitude > largest) literal.fail_to_fit(type);

  if (literal.negative) return array.push(static_cast<std::int64_t>(0 - magnitude));
  array.push(magnitude);
}

/// The nearest `T`. What is too small for it is zero, and what is too large is a fault.
template <class T>
double floating_magnitude(const Literal& literal, Type type) {
  if (std::uint64_t integer = 0; literal.base == 2) {
    if (parse(literal, integer, 2) != std::errc{}) literal.fail("is not a number");
    return static_cast<T>(integer);
  }
  const auto format = literal.base == 16 ? std::chars_format::hex : std::chars_format::general;
  T value = 0;
  const std::errc error = parse(literal, value, format);
  if (error == std::errc::invalid_argument) literal.fail("is not a number");
  if (error == std::errc{}) return value;
  if (long double wide = 0; parse(literal, wide, format) == std::errc{} && wide < 1) return static_cast<T>(wide);
  literal.fail_to_fit(type);
}

/// The same for a 16-bit type.
double narrow_magnitude(const Literal& literal, Type type) {
  const double exact = floating_magnitude<double>(literal, type);
  const double rounded = type == Type::f16 ? float{half(exact)} : float{bfloat16(exact)};
  if (std::isinf(rounded) && !std::isinf(exact)) literal.fail_to_fit(type);
  return rounded;
}

void push_floating(LoadedArray& array, const Literal& literal, Type type) {
  const double magnitude = is_narrow_float(type) ? narrow_magnitude(literal, type)
                           : type == Type::f32   ? floating_magnitude<float>(literal, type)
                                                 : floating_magnitude<double>(literal, type);
  array.push(literal.negative ? -magnitude : magnitude);
}

}  // namespace

void push_literal(LoadedArray& array, std::string_view word, std::size_t position) {
  if (word == "true" || word == "false") return array.push(std::uint64_t{word == "true"});

  const Literal literal = split(word, position);
  const Type type = literal.suffix.value_or(array.type);
  check_type(type, array.type, position);
  if (type == Type::boolean) literal.fail("is neither true nor false");
  if (is_floating(type)) return push_floating(array, literal, type);
  push_integer(array, literal, type);
}

}  // namespace keel::detail::futhark
