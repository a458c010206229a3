// Permutes whose targets are already known to be right.
#pragma once

#include "trace/library.hpp"

namespace keel::detail::trace {

/// The place in row-major order of an index.
Int flat_index(Fields index, Fields shape);

/// `targets` has flat indices into `into`, or -1. `values` has their shape, or is one scalar. `how` lacks its operator.
Values permute(ir::Permute how, Fields into, const Value& targets, Fields values, std::optional<Callback> combine,
               Fields checks, Location source);

/// An element's flat target, having failed unless `target` is inside `shape` or says to skip it.
Int checked_target(Fields target, Fields shape, Location source);

}  // namespace keel::detail::trace
