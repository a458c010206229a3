// Nests: functions that hold array operations which no scalar code can do, or that give arrays.
//
// Such a function is traced as any other. Its terms then become a region of the graph, and not one scalar function.
#pragma once

#include "trace/library.hpp"

namespace keel::detail::trace {

/// The stacked results of a function that was traced in `scope`, which has closed. The block's parameters are the
/// index.
Values stacked(const CommonShape& shape, ScopeId scope, Control::Block block, const StateLayout& layout,
               Location source);

/// The same for results that are all scalars.
Values stacked_scalars(const CommonShape& shape, ScopeId scope, Control::Block block, Location source);

}  // namespace keel::detail::trace
