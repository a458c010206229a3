// Chooses the form of each kernel with nested folds.
#pragma once

#include "plan/fusion/fuser.hpp"
#include "plan/plan.hpp"

namespace keel::detail::plan {

/// On a GPU a kernel becomes a tile program if its threads gain by working together: see outline.hpp. Otherwise each
/// element keeps a thread of its own.
void tile_nested_folds(Plan& plan, const Decisions& decisions, analysis::Assumptions& assumptions);

}  // namespace keel::detail::plan
