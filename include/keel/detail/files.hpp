// Element types and arrays as plain data, so that the readers and writers of files are compiled once for all of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "keel/array.hpp"

namespace keel::detail {

/// An element type as a tree. Its numbers, from left to right, are the fields of an array.
struct ElementType {
  /// The parts of a `choice` are its tag and then each alternative. An empty alternative is a tuple of nothing.
  enum class Kind : std::uint8_t { number, complex, list, tuple, structure, choice };

  Kind kind;
  Type type = Type::boolean;         // Of a number, or of each half of a complex one.
  std::int64_t length = 0;           // Of a list, which is a `std::array`.
  std::vector<ElementType> parts{};  // A list has one, which stands for all of its items.
  std::string_view name{};           // Of a part of a structure.

  friend bool operator==(const ElementType&, const ElementType&) = default;
};

template <class T>
ElementType describe_element() {
  using Kind = ElementType::Kind;
  if constexpr (Primitive<T> || Enumeration<T>) {
    return {.kind = Kind::number, .type = field_types<T>[0]};
  } else if constexpr (Choice<T>) {
    ElementType element{.kind = Kind::choice, .parts = {describe_element<tag_t<T>>()}};
    for_each_index<alternative_count<T>>(
        [&](auto k) { element.parts.push_back(describe_element<alternative_t<T, k>>()); });
    return element;
  } else if constexpr (Empty<T>) {
    return {.kind = Kind::tuple};
  } else if constexpr (is_complex<T>) {
    return {.kind = Kind::complex, .type = type_of<typename T::value_type>};
  } else if constexpr (is_std_array<T>) {
    return {.kind = Kind::list, .length = part_count<T>, .parts = {describe_element<typename T::value_type>()}};
  } else {
    ElementType element{.kind = UserStruct<T> ? Kind::structure : Kind::tuple};
    for_each_index<part_count<T>>([&](auto k) {
      element.parts.push_back(describe_element<part_t<T, k>>());
      if constexpr (UserStruct<T>) element.parts.back().name = Struct<T>::names[k];
    });
    return element;
  }
}

struct DescribedArray {
  ElementType element;
  std::vector<std::int64_t> shape;
  Values fields;
};

template <class T, std::size_t R>
DescribedArray describe_array(const Array<T, R>& array, ElementType element = describe_element<T>()) {
  const Shape<R> shape = array.shape();
  const Fields fields = fields_of(array);
  return {std::move(element), {shape.begin(), shape.end()}, {fields.begin(), fields.end()}};
}

Values read_npy(const std::filesystem::path& path, const ElementType& element, std::size_t rank);
Values read_npz(const std::filesystem::path& path, std::string_view name, const ElementType& element, std::size_t rank);
void write_npy(const std::filesystem::path& path, const DescribedArray& array);
void write_png(const std::filesystem::path& path, const DescribedArray& picture);

}  // namespace keel::detail
