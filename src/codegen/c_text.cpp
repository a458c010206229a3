// A floating literal is written as its bits, so no compiler or locale can round it.
#include "codegen/c_text.hpp"

#include <fmt/format.h>

namespace keel::detail::codegen {
namespace {

using ir::name_of;

/// To a kernel a 16-bit float is its bits.
bool is_c_float(Type type) { return is_floating(type) && !is_narrow_float(type); }

}  // namespace

std::string_view stored_name(Type type) {
  return name_of(type == Type::boolean || is_narrow_float(type) ? bits_type(type) : type);
}

Type bits_type(Type type) {
  const int size = size_of(type);
  return size == 1 ? Type::u8 : size == 2 ? Type::u16 : size == 4 ? Type::u32 : Type::u64;
}

std::string literal(Type type, ir::Word word) {
  const std::string digits =
      size_of(type) == 8 ? fmt::format("{:#x}ul", word) : fmt::format("{:#x}u", word & 0xffffffffU);
  if (is_c_float(type)) return fmt::format("as_{}({})", name_of(type), digits);
  return fmt::format("(({}){})", name_of(type), word < 1000 ? std::to_string(word) : digits);
}

std::string to_word(Type type, std::string_view value) {
  return is_c_float(type) ? fmt::format("as_{}({})", name_of(bits_type(type)), value) : fmt::format("(u64){}", value);
}

std::string from_word(Type type, std::string_view word) {
  if (!is_c_float(type)) return fmt::format("({}){}", name_of(type), word);
  return fmt::format("as_{}(({}){})", name_of(type), name_of(bits_type(type)), word);
}

std::string indented(std::string_view lines, int spaces) {
  std::string text;
  for (const char c : lines) {
    if (text.empty() || text.back() == '\n') text.append(static_cast<std::size_t>(spaces), ' ');
    text += c;
  }
  return text;
}

}  // namespace keel::detail::codegen
