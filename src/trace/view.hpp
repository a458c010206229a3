// Views: the elements of an array in other places, by strides.
#pragma once

#include "trace/library.hpp"

namespace keel::detail::trace {

/// A view under construction. It starts as the source itself.
struct View {
  View(Fields source_array, Location place);

  Value& offset(std::size_t axis) { return placement[2 * axis]; }
  Value& step(std::size_t axis) { return placement[2 * axis + 1]; }

  /// Cuts the whole source down, with the checks that it can be.
  void take(std::span<const AxisSlice> slices);

  [[nodiscard]] Values finish() const;

  Fields array;
  Location source;
  Values shape;
  ir::Ids axes{};
  Values placement{};
  Values checks{};
};

/// The slice at a position of the first axis that is known to be inside.
Values row_of(Fields array, const Value& position, Location source);

/// The magnitude of a step, and at least 1.
Int step_size(const Int& step);

/// The same elements in a shape that has as many, once `checks` hold.
Values reshape_to(Fields array, Fields shape, Fields checks, Location source);

}  // namespace keel::detail::trace
