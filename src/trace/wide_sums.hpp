// Folds, scans and scatters that add 16-bit floats. They add in `float` and round each result once, since a `bfloat16`
// sum of ones would stop at 256.
#pragma once

#include <optional>
#include <vector>

#include "keel/detail/value.hpp"

namespace keel::detail::trace {

/// An operator with those of its fields in `float` that are plain sums of 16-bit floats.
class WideSums {
 public:
  /// For an operator on the elements of `array`. Nothing if it has no such field.
  static std::optional<WideSums> of(Fields array, Callback combine, Location source);

  // These take the fields of any number of elements or arrays, one after another.
  [[nodiscard]] Values widened(Fields fields) const { return converted(fields, true); }
  [[nodiscard]] Values narrowed(Fields fields) const { return converted(fields, false); }

  /// Combines two widened elements.
  Values operator()(Fields operands) const;

 private:
  WideSums(std::vector<Type> types, std::vector<bool> is_sum, Callback combine, Location source)
      : types_(std::move(types)), is_sum_(std::move(is_sum)), combine_(combine), source_(source) {}

  [[nodiscard]] Values converted(Fields fields, bool to_wide) const;

  std::vector<Type> types_;
  std::vector<bool> is_sum_;
  Callback combine_;
  Location source_;
};

}  // namespace keel::detail::trace
