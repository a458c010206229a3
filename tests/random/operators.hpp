// Associative operators, many of which do not commute, and the lines of an array that they go along.
#pragma once

#include "random/writer.hpp"

namespace keel::test::generator {

struct Operator {
  Thing operands;  // Changed to suit it.
  std::function<Values(Fields)> combine;
  bool sums_floats = false;

  /// A scalar or array of `shape` that the operator may meet beside its operands.
  [[nodiscard]] Values other(Writer& writer, Dice& dice, const Extents& shape = {}) const;
};

Operator any_operator(Writer& writer, Dice& dice, const Thing& xs, bool must_commute = false);

struct Lines {
  detail::Along along;
  Extents folded;  // The shape of a fold's result.
  bool all_have_elements;

  [[nodiscard]] bool are_segments() const { return along.kind == detail::Along::Kind::segments; }
};

/// One axis, counted from the front, or its segments. For a fold, it may also be several axes or everything.
Lines any_lines(Writer& writer, Dice& dice, const Thing& xs, bool is_for_fold);

detail::Along along_axis(std::int64_t axis);

}  // namespace keel::test::generator
