// The passes over a finished plan that need no header of their own. passes.cpp runs them.
#pragma once

#include "plan/plan.hpp"

namespace keel::detail::plan {

/// Sets `Control::is_replayable`. If the device can replay, it also says why a loop is not.
void find_replayable_loops(Plan& plan, const tuning::Target& target);

/// Works out when each buffer goes back to the pool.
void find_last_uses(Plan& plan);

/// Lets kernels overwrite the state of their loop: see `Kernel::Allocation::overwrites`.
void reuse_state(Plan& plan);

/// Sets `Kernel::goes_backwards`.
void alternate_directions(Plan& plan);

/// Numbers the sites of the kernels, and gives each its `Safety`.
void assign_safety(Plan& plan);

}  // namespace keel::detail::plan
