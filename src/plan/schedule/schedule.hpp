// Lays kernels, host scalars and control out as the steps of a plan.
//
// Host scalars come as early as they can, so that a bad shape is reported before anything is launched.
#pragma once

#include "plan/fusion/fuser.hpp"
#include "plan/plan.hpp"

namespace keel::detail::plan {

Plan schedule(const Decisions& decisions);

}  // namespace keel::detail::plan
