// The element types that files store, and their conversion to the type that a program asks for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "keel/detail/value.hpp"

namespace keel::detail {

/// A type in a file. Files also have 16-bit floats, which `Type` lacks.
struct StoredType {
  enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, floating };

  Kind kind;
  int size;

  friend bool operator==(const StoredType&, const StoredType&) = default;
};

inline constexpr StoredType stored_half{StoredType::Kind::floating, 2};

StoredType as_stored(Type type);

/// `bool`, `i32`, `f16` and so on.
std::string name_of(StoredType type);

/// Whether every value of `from` is also a value of `to`.
bool converts_exactly(StoredType from, Type to);

/// The cause to report when it is not.
std::string lossy_conversion_text(StoredType from, Type to);

/// An array as a reader builds it: row-major elements of the type asked for.
struct LoadedArray {
  Type type;
  std::vector<std::int64_t> shape{};
  std::vector<std::byte> elements{};

  /// Appends a value that `type` can hold.
  void push(std::int64_t value);
  void push(std::uint64_t value);
  void push(double value);

  /// Appends little-endian elements, of a type that converts exactly. They need not be aligned.
  void push_stored(StoredType from, std::string_view bytes);
};

/// The values of an `Array`, which takes over the elements.
Values to_array(LoadedArray array);

}  // namespace keel::detail
