// What tracing a fold and tracing a scan have in common.
#pragma once

#include "trace/library.hpp"

namespace keel::detail::trace {

/// An array cut into the rows or segments that an operator runs along.
struct Lines {
  Lines(Fields array, const Along& along, Location place);

  /// The node's own part, for an operator that is already traced.
  [[nodiscard]] ir::Combining combining(const Cut& code, Fields initial) const;
  [[nodiscard]] Values extras(Fields initial) const;

  /// The length of a whole row.
  [[nodiscard]] Int length() const;

  /// Where a line starts and ends along the axis, given its index among the results of a fold.
  [[nodiscard]] std::pair<Int, Int> bounds(Fields index) const;

  /// The index in the array of position `i` along the axis, in the line with that index.
  [[nodiscard]] Values index_at(Fields index, const Int& i) const;

  Location source;
  Values shape;
  Values offsets{};  // One value if segmented, else none.
  std::size_t first_axis = 0;
  std::size_t end_axis = 0;
  CommonShape folded{};  // The shape of a fold's result.
};

}  // namespace keel::detail::trace
