// The rows or segments that a fold, a scan or a sort goes along.
#pragma once

#include "trace/library.hpp"

namespace keel::detail::trace {

/// Axes counted from the front. One that is named twice is a `UsageError`.
std::vector<std::size_t> resolve_axes(std::span<const std::int64_t> axes, std::size_t rank, Location source);

/// A transpose that brings some axes together, in the order given, from position `first` on.
class MovedAxes {
 public:
  MovedAxes(std::span<const std::size_t> axes, std::size_t first, std::size_t rank, Location source);

  /// One axis of an array goes last.
  MovedAxes(Fields array, std::int64_t axis, Location source);

  [[nodiscard]] Values moved(Fields array) const { return transposed(array, order_); }
  [[nodiscard]] Values moved_back(Fields array) const;

 private:
  [[nodiscard]] Values transposed(Fields array, std::span<const int> order) const;

  std::vector<int> order_;
  Location source_;
};

/// An array, and what to go along in it.
struct Arranged {
  Values array;
  Along along;
};

/// The same lines, along axes that follow each other.
Arranged with_adjacent_axes(Fields array, const Along& along, Location source);

/// The same lines, along the last axis alone.
Arranged along_last_axis(Fields array, const Along& along, Location source);

/// An array cut into lines. Their axes follow each other.
struct Lines {
  Lines(Fields array, const Along& along, Location place);

  /// The node's own part, for an operator that is already traced.
  [[nodiscard]] ir::Combining combining(const Cut& code, Fields initial) const;
  [[nodiscard]] Values extras(Fields initial) const;

  /// The length of a whole row.
  [[nodiscard]] Int length() const;

  /// The number of segments, and where one of them starts. Number `count()` starts at the end.
  [[nodiscard]] Int count() const { return as_int(folded.extents[first_axis]); }
  [[nodiscard]] Int offset(const Int& segment) const;

  /// Where a line starts and ends along the axis, given its index among the results of a fold.
  [[nodiscard]] std::pair<Int, Int> bounds(Fields index) const;

  /// The same, having failed unless the offsets of that segment are in order.
  [[nodiscard]] std::pair<Int, Int> checked_bounds(Fields index) const;

  /// The token of a check that the offsets of segments, if there are any, start and end where they should.
  [[nodiscard]] Values check_ends() const;

  /// The number of the segment at each position of the axis, with the offsets checked.
  [[nodiscard]] Value segment_numbers() const;

  /// The index in the array of position `i` along the axis, in the line with that index.
  [[nodiscard]] Values index_at(Fields index, const Int& i) const;

  Location source;
  Values shape;
  Values offsets{};  // One value if segmented, else none.
  std::size_t first_axis = 0;
  std::size_t end_axis = 0;
  CommonShape folded{};  // The shape of a fold's result.
};

/// The fields in the types that they are summed in, or averaged in.
Values widen(Fields array, bool for_mean, Location source);

/// The fields of two values, combined pairwise by `op`.
Values field_by_field(Op op, Fields operands, Location source);

}  // namespace keel::detail::trace
