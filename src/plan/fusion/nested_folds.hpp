// The nested folds of a kernel's function.
#pragma once

#include "plan/kernel.hpp"
#include "tuning/options.hpp"

namespace keel::detail::plan {

/// Marks the values of a region whose failure is sure to be that of one of its results.
void mark_certain(const ir::Function& function, ir::Id region, std::vector<bool>& certain);

/// The length from which a nested fold is shared among a team's threads, or among the lanes of a core's vectors.
std::int64_t min_shared_length(const tuning::Options& options, std::int64_t usual);

/// Gives independent folds of one length one loop, in which they share what their elements have in common.
ir::FunctionPtr merge_sibling_folds(ir::FunctionPtr function);

NestedSkeleton nested_skeleton(const ir::Function& function);

}  // namespace keel::detail::plan
