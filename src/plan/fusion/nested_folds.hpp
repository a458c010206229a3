// The nested folds of a kernel's function.
#pragma once

#include "plan/kernel.hpp"

namespace keel::detail::plan {

/// Gives independent folds of one length one loop, in which they share what their elements have in common.
ir::FunctionPtr merge_sibling_folds(ir::FunctionPtr function);

NestedSkeleton nested_skeleton(const ir::Function& function);

}  // namespace keel::detail::plan
