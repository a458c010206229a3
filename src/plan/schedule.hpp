// Lays kernels, host scalars and control out as the steps of a plan.
//
// Host scalars come as early as they can, so that a bad shape is reported before anything is launched.
#pragma once

#include "plan/fuser.hpp"
#include "plan/plan.hpp"

namespace keel::detail::plan {

Plan schedule(const Decisions& decisions);

/// Sets `Control::is_steady`.
void find_steady_loops(Plan& plan);

/// Works out when each buffer goes back to the pool.
void find_last_uses(Plan& plan);

/// Numbers the sites of the kernels, and gives each its `Safety`.
void assign_safety(Plan& plan);

}  // namespace keel::detail::plan
