// What a program's signature says of its values, and how it reads.
#pragma once

#include <string>
#include <vector>

#include "keel/detail/signature.hpp"

namespace keel::detail {

/// The numbers of an element, from left to right.
std::vector<Type> fields_of_element(const ElementType& element);

/// As in `[][]f32`, `[]{x: f32, y: f32}` or `i32`. An array of rank 0 is `[0 axes]i32`.
std::string to_string(const Signature::Item& item);

/// As in `(i32, []f32) -> ([]f32)`.
std::string to_string(const Signature& signature);

}  // namespace keel::detail
