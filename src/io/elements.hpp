// The element types that files store, and their conversion to the type that a program asks for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "keel/detail/value.hpp"

namespace keel::detail {

/// The type that a letter (`i`, `u` or `f`) and a size in bytes stand for.
std::optional<Type> sized_type(char letter, std::int64_t size);

/// Whether every value of `from` is also a value of `to`.
bool converts_exactly(Type from, Type to);

/// The cause to report when it is not. It starts with its verb.
std::string lossy_conversion_text(std::string_view from, std::string_view to);

/// The product of `factors`. None if one is negative, or if those other than zero have no 64-bit product.
std::optional<std::int64_t> checked_product(std::span<const std::int64_t> factors);

// Numbers that lie `stride` bytes apart. They need not be aligned.
struct StridedInput {
  Type type;
  const char* first;
  std::int64_t stride;
  bool is_big_endian = false;
};

struct StridedOutput {
  Type type;
  char* first;
  std::int64_t stride;
};

/// Converts between types for which `converts_exactly` holds, or from `f32` to `bf16`. False if that changed a value.
bool convert(const StridedInput& from, const StridedOutput& to, std::int64_t count);

/// Uninitialised memory for one field of an array, or `OutOfMemory`.
std::shared_ptr<void> allocate_field(std::int64_t count, Type type);

/// One field of an `Array`, in host memory.
struct HostField {
  Type type;
  std::shared_ptr<const void> data;

  [[nodiscard]] StridedInput from(std::int64_t position) const {
    return {type, static_cast<const char*>(data.get()) + position * size_of(type), size_of(type)};
  }
};

/// For writing it out. Waits for the device, and throws what the computation met. What is on the host already is not
/// copied.
HostField field_to_save(const Value& field);

/// An array of unknown size as a reader builds it: row-major elements of the type asked for.
struct LoadedArray {
  Type type;
  std::vector<std::int64_t> shape{};
  std::vector<char> elements{};

  /// Appends a value that `type` can hold.
  void push(std::int64_t value);
  void push(std::uint64_t value);
  void push(double value);
};

/// The values of an `Array`, which takes over the elements.
Values to_array(LoadedArray array);

}  // namespace keel::detail
