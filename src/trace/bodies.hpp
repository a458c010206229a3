// The bodies of the routines that tracing leaves as calls. They are traced when a plan is made, and take the call's
// inputs and the shape of its result.
#pragma once

#include <map>

#include "trace/library.hpp"

namespace keel::detail::trace {

/// A transform of several axes, as one of the first of them and one of the others.
Values fourier_by_axes(const ir::Fourier& fourier, Fields array, Fields shape, Location source);

/// A transform of one axis, in plain nodes. With `nests`, each row that fits the chip is an index of one.
Values fourier_by_stages(const ir::Fourier& fourier, Fields array, Fields shape, bool nests, Location source);

/// A transform of at most 3 axes, as a call of a device's routine.
Values fourier_interleaved(const ir::InterleavedFourier& routine, Fields array, Fields shape, Location source);

/// Contracts two operands at a time, in the order that takes the fewest multiplications at about these extents. All
/// letters that `extents` lacks are taken to have one middling extent.
Values einsum_by_pairs(const ir::Einsum& einsum, Fields inputs, const std::map<char, double>& extents, Location source);

// `Solve` if the `system` has a matrix and right sides, and `Cholesky` if it has only a matrix: in plain nodes, the
// same in a nest of one index, which makes one kernel of it, and by a device's routine.

Values solver_by_columns(Fields system, Location source);
Values solver_as_nest(Fields system, Location source);
Values solver_by_library(Fields system, Location source);

}  // namespace keel::detail::trace
