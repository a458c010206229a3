// A fold on a core, with a total for each lane of its vectors.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "keel/detail/op.hpp"

namespace keel::detail::codegen {

struct VectorFold {
  using Names = std::vector<std::string>;

  /// `totals` are variables. They hold neutral values, unless the fold starts from its elements, and get the result.
  void write(const Names& totals) const;

  std::span<const Type> types;
  std::string length;
  int parts;                  // The totals of each field: `plan::vector_parts` times a power of two.
  bool may_reach_back;        // Whether the `plan::vector_parts` elements before the end are sure to exist.
  bool starts_from_elements;  // There are then at least `parts` of them.

  std::function<void(const std::string&)> line;
  std::function<void(const std::string& head, const std::function<void()>& body)> block;
  std::function<Names(const std::string& index)> element;
  std::function<void(const Names& into, const Names& later)> combine;
};

}  // namespace keel::detail::codegen
