// Makes a library step of each plain sum, minimum or maximum that nothing was fused with.
#pragma once

#include "plan/fusion/fuser.hpp"
#include "plan/plan.hpp"

namespace keel::detail::plan {

/// A library's kernels are compiled already, so the first call does not wait for them.
void call_library_folds(Plan& plan, const Decisions& decisions, analysis::Assumptions& assumptions);

}  // namespace keel::detail::plan
