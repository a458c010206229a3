#include "io/elements.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "keel/array.hpp"

namespace keel::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "stored elements are copied without swapping their bytes");

using Kind = StoredType::Kind;

/// The bits of precision, as `std::numeric_limits::digits` counts them.
int digits_of(StoredType type) {
  if (type.kind == Kind::boolean) return 1;
  if (type.kind == Kind::floating) return type.size == 2 ? 11 : type.size == 4 ? 24 : 53;
  return 8 * type.size - (type.kind == Kind::signed_integer ? 1 : 0);
}

template <class T, class From>
void push_as(std::vector<std::byte>& elements, From value) {
  const auto converted = static_cast<T>(value);
  elements.resize(elements.size() + sizeof(T));
  std::memcpy(&elements[elements.size() - sizeof(T)], &converted, sizeof(T));
}

/// An integer's bits are the same whether or not its type is signed.
template <class From>
void push_number(LoadedArray& array, From value) {
  if (array.type == Type::f32) return push_as<float>(array.elements, value);
  if (array.type == Type::f64) return push_as<double>(array.elements, value);
  switch (size_of(array.type)) {
    case 1: return push_as<std::uint8_t>(array.elements, value);
    case 2: return push_as<std::uint16_t>(array.elements, value);
    case 4: return push_as<std::uint32_t>(array.elements, value);
    default: return push_as<std::uint64_t>(array.elements, value);
  }
}

double half_value(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 0x1f);
  const auto fraction = static_cast<double>(bits & 0x3ff);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 0x1f) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

double floating_value(std::uint64_t bits, int size) {
  if (size == 2) return half_value(bits);
  return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

}  // namespace

StoredType as_stored(Type type) {
  if (type == Type::boolean) return {Kind::boolean, 1};
  if (is_floating(type)) return {Kind::floating, size_of(type)};
  return {is_signed(type) ? Kind::signed_integer : Kind::unsigned_integer, size_of(type)};
}

std::string name_of(StoredType type) {
  if (type.kind == Kind::boolean) return "bool";
  const char letter = type.kind == Kind::floating ? 'f' : type.kind == Kind::signed_integer ? 'i' : 'u';
  return fmt::format("{}{}", letter, 8 * type.size);
}

bool converts_exactly(StoredType from, Type to) {
  if (from.kind == Kind::floating && !is_floating(to)) return false;
  if (from.kind == Kind::signed_integer && is_unsigned(to)) return false;
  return digits_of(from) <= digits_of(as_stored(to));
}

std::string lossy_conversion_text(StoredType from, Type to) {
  return fmt::format("the file holds {}, which does not convert to {} without loss. Read it as stored, then cast",
                     name_of(from), name_of(as_stored(to)));
}

void LoadedArray::push(std::int64_t value) { push_number(*this, value); }
void LoadedArray::push(std::uint64_t value) { push_number(*this, value); }
void LoadedArray::push(double value) { push_number(*this, value); }

void LoadedArray::push_stored(StoredType from, std::string_view bytes) {
  // A stored bool may be any byte, so it is never copied as it is.
  if (from == as_stored(type) && type != Type::boolean) {
    const auto raw = std::as_bytes(std::span(bytes));
    elements.insert(elements.end(), raw.begin(), raw.end());
    return;
  }
  const auto size = static_cast<std::size_t>(from.size);
  const int unused_bits = 64 - 8 * from.size;
  for (std::size_t offset = 0; offset < bytes.size(); offset += size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[offset], size);
    switch (from.kind) {
      case Kind::boolean: push(std::uint64_t{bits != 0}); break;
      case Kind::signed_integer: push(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits); break;
      case Kind::unsigned_integer: push(bits); break;
      case Kind::floating: push(floating_value(bits, from.size)); break;
    }
  }
}

Values to_array(LoadedArray array) {
  const std::size_t count = array.elements.size() / static_cast<std::size_t>(size_of(array.type));
  return store(array.shape, count, std::array{array.type}, std::array{share(std::move(array.elements))}, {});
}

}  // namespace keel::detail
